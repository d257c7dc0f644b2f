"""Files that name genes: annotations, lists, sets and signatures."""
