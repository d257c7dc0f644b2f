"""Read each probe's gene symbol."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.load import load_annotation

    load_annotation(
        cohort=snakemake.input.cohort,
        annotation=snakemake.output.annotation,
        settings=snakemake.params.settings,
    )
