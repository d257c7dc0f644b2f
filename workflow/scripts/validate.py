"""Apply the frozen models to a validation cohort."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.methods.references import RandomGenes
    from farmpipe.methods.registry import restored
    from farmpipe.stages.validate import validate

    validate(
        cohort=snakemake.input.cohort,
        validation=snakemake.input.validation,
        factors=snakemake.input.factors,
        models=snakemake.input.models,
        refitted=snakemake.input.refitted,
        spreadsheets={
            "summary": snakemake.output.summary,
            "predictions": snakemake.output.predictions,
            "compare": snakemake.output.compare or None,
            "by_class": snakemake.output.by_class or None,
            "confusion": snakemake.output.confusion or None,
        },
        evaluation=snakemake.output.evaluation,
        name=snakemake.wildcards.name,
        methods=restored(snakemake.params.methods),
        random=RandomGenes(**snakemake.params.random),
        primary=snakemake.params.primary,
        standardize=snakemake.params.standardize,
        seed=snakemake.params.seed,
    )
