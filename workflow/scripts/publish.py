"""Replace the published results with those of one finished analysis."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.publish import publish

    publish(
        sources=snakemake.input.sources,
        copies=snakemake.output.copies,
        drawn=snakemake.input.drawn,
        figures=snakemake.output.figures,
        cohort_files=snakemake.input.cohort_files,
    )
