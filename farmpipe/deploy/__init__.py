"""Freeze a model, and apply it to new samples after checking that they suit it."""
