"""The layouts and ids of public archives."""
