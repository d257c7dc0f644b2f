"""Prepare expression for a fit: normalise it, standardise it and estimate its factors."""
