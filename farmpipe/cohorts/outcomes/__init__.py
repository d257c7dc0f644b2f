"""From the columns of a sample table to an outcome."""
