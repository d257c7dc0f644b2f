"""Write the report with its figures and tables."""

from farmpipe.runner.job import job

with job(snakemake):
    from farmpipe.config.provenance import Provenance
    from farmpipe.readers.digests import file_digests
    from farmpipe.stages.report import report

    # A file that another workflow's rule made in this run had another digest at its start, or none.
    planned = snakemake.params.provenance
    digests = dict(sorted((planned["digests"] | file_digests(snakemake.params.made)).items()))

    report(
        cohort=snakemake.input.cohort,
        clinical=snakemake.input.clinical,
        annotation=snakemake.input.annotation or None,
        factors=snakemake.input.factors,
        fits=snakemake.input.fits,
        evaluation=snakemake.input.evaluation,
        association=snakemake.input.association,
        gene_sets=snakemake.input.gene_sets or None,
        evidence=snakemake.input.evidence,
        validations=snakemake.input.validations,
        genes=snakemake.output.genes,
        assumptions=snakemake.output.assumptions,
        verdict=snakemake.output.verdict,
        page=snakemake.output.page,
        figures=snakemake.output.figures,
        tables=snakemake.output.tables,
        provenance=Provenance(**planned | {"digests": digests}),
    )
