"""Read users' files into tables. No other package parses them."""
