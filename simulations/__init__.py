"""Simulation studies of exact recovery. `make simulations` runs them; see README.md."""
