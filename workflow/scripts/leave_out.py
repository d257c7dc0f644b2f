"""Train methods without each cohort in turn, and score that cohort."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.methods.registry import restored
    from farmpipe.runner.workers import Workers
    from farmpipe.stages.leave_out import leave_out

    leave_out(
        cohort=snakemake.input.cohort,
        predictions=snakemake.output.predictions,
        methods=restored(snakemake.params.methods),
        lists=snakemake.input.lists or None,
        apply=Workers(snakemake.threads),
    )
