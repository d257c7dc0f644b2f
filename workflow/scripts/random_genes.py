"""Score the test samples by random sets of genes."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.analysis import SplitSettings
    from farmpipe.methods.references import RandomGenes
    from farmpipe.runner.workers import Workers
    from farmpipe.stages.random_genes import random_genes

    random_genes(
        cohort=snakemake.input.cohort,
        scores=snakemake.output.scores,
        row=RandomGenes(**snakemake.params.row),
        splits=snakemake.params.splits,
        settings=SplitSettings(**snakemake.params.settings),
        apply=Workers(snakemake.threads),
    )
