"""Choosing a cohort's genes, and finding among them those that other files name."""
