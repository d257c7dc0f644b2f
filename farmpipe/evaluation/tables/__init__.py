"""The result tables that describe predictions and signatures. None of them decides a claim."""
