"""Reading users' files into a cohort. No other package parses them."""
