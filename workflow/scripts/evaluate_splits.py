"""Train methods on a batch of splits, and score the test samples."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.analysis import SplitSettings
    from farmpipe.methods.registry import restored
    from farmpipe.runner.workers import Workers
    from farmpipe.stages.evaluate_splits import evaluate_splits

    evaluate_splits(
        cohort=snakemake.input.cohort,
        batch=snakemake.output.batch,
        methods=restored(snakemake.params.methods),
        lists=snakemake.input.lists or None,
        indices=range(int(snakemake.wildcards.start), int(snakemake.wildcards.stop)),
        settings=SplitSettings(**snakemake.params.settings),
        cutoff_seed=snakemake.params.cutoff_seed,
        apply=Workers(snakemake.threads),
    )
