"""Read each probe's gene symbol."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.inputs import SymbolSettings
    from farmpipe.readers.digests import PlannedFiles
    from farmpipe.stages.load_annotation import load_annotation

    load_annotation(
        cohort=snakemake.input.cohort,
        annotation=snakemake.output.annotation,
        settings=SymbolSettings(**snakemake.params.settings),
        planned=PlannedFiles(snakemake.params.digests, snakemake.params.made),
    )
