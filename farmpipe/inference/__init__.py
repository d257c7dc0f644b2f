"""Weigh the evidence for single genes."""
