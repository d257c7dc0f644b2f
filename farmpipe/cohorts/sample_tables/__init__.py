"""A matrix's samples, joined with their tables."""
