"""Estimate the factors of the whole cohort."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.analysis import FactorSettings
    from farmpipe.stages.estimate_factors import estimate_cohort_factors

    estimate_cohort_factors(
        standardized=snakemake.input.standardized,
        factors=snakemake.output.factors,
        settings=FactorSettings(**snakemake.params.settings),
    )
