"""Read a validation cohort as the training cohort was read."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.load import load_validation

    load_validation(
        training=snakemake.input.training,
        cohort=snakemake.output.cohort,
        settings=snakemake.params.settings,
    )
