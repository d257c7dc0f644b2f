"""Metrics of held-out predictions, and the ways to get an interval for one."""
