"""Held-out evaluation of frozen models. It knows no method by name."""
