"""Prepare expression for a fit: standardise it and estimate its factors."""
