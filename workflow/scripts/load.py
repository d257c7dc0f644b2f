"""Read the training cohort from the user's files."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.inputs import CohortSettings
    from farmpipe.readers.digests import PlannedFiles
    from farmpipe.stages.load import load

    load(
        cohort=snakemake.output.cohort,
        clinical=snakemake.output.clinical,
        settings=CohortSettings(**snakemake.params.settings),
        planned=PlannedFiles(snakemake.params.digests, snakemake.params.made),
    )
