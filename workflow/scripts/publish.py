"""Replace the published results with those of one finished analysis."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.stages.publish import publish

    publish(
        sources=snakemake.input.sources,
        copies=snakemake.output.copies,
        made=snakemake.input.made,
        folders=[snakemake.output.figures, snakemake.output.tables],
        cohort_files=snakemake.input.cohort_files,
    )
