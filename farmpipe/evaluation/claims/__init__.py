"""The verdict, and all else that the terminal and the report may claim."""
