"""A model for use without farmpipe. `formula` has the arithmetic that every writer translates."""
