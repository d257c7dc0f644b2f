"""Write the report and its figures."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.provenance import Provenance
    from farmpipe.stages.report import report

    report(
        cohort=snakemake.input.cohort,
        clinical=snakemake.input.clinical,
        annotation=snakemake.input.annotation or None,
        factors=snakemake.input.factors,
        fits=snakemake.input.fits,
        evaluation=snakemake.input.evaluation,
        association=snakemake.input.association,
        validations=snakemake.input.validations,
        verdict=snakemake.output.verdict,
        page=snakemake.output.page,
        figures=snakemake.output.figures,
        provenance=Provenance(**snakemake.params.provenance),
    )
