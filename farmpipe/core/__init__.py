"""The types that every layer shares. They need NumPy and nothing else."""
