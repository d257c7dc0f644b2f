"""Turn tables into a `Cohort`: match ids, choose samples, find groups and code the values."""
