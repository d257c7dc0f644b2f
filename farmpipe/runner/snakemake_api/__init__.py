"""Every use of Snakemake's private or undocumented API.

pyproject.toml bounds Snakemake's version for the sake of this package. To raise the bound, run
tests/workflow, `make test-wheel` and `make test-slurm` with the new version.
"""
