"""From the values of a file to log expression."""
