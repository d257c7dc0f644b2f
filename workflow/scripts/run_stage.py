"""Every rule's script: call the function in `farmpipe.stages` that the rule names."""

from farmpipe.runner.job import run_job

run_job(snakemake)  # noqa: F821
