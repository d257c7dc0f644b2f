"""Standardise the genes of the whole cohort."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.standardize import standardize_cohort

    standardize_cohort(
        cohort=snakemake.input.cohort,
        standardized=snakemake.output.standardized,
        robust=snakemake.wildcards.scaling == "robust",
    )
