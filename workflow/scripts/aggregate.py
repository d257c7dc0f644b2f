"""Gather the batches of splits into the result tables."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.analysis import EvaluationSettings, SplitSettings
    from farmpipe.methods.registry import restored
    from farmpipe.stages.aggregate import aggregate

    aggregate(
        cohort=snakemake.input.cohort,
        batches=snakemake.input.batches,
        left_out=snakemake.input.left_out,
        random=snakemake.input.random or None,
        compared=snakemake.input.compared,
        models=snakemake.input.models,
        panel_fit=snakemake.input.panel_fit or None,
        annotation=snakemake.input.annotation or None,
        spreadsheets={
            "summary": snakemake.output.summary or None,
            "signature": snakemake.output.signature,
            "differences": snakemake.output.differences or None,
            "compare": snakemake.output.compare or None,
            "by_size": snakemake.output.by_size or None,
            "panel": snakemake.output.panel or None,
            "substitutes": snakemake.output.substitutes or None,
            "effects": snakemake.output.effects or None,
            "by_class": snakemake.output.by_class or None,
            "confusion": snakemake.output.confusion or None,
            "by_cohort": snakemake.output.by_cohort or None,
            "across_cohorts": snakemake.output.across_cohorts or None,
        },
        annotated=snakemake.output.annotated,
        predictions=snakemake.output.predictions or None,
        evaluation=snakemake.output.evaluation,
        methods=restored(snakemake.params.methods),
        primary=snakemake.params.primary,
        splitting=SplitSettings(**snakemake.params.splitting),
        settings=EvaluationSettings(**snakemake.params.settings),
    )
