rule report:
    """Draw the verdict, and write the table of genes and the report with its figures and tables."""
    input:
        cohort=rules.load.output.cohort,
        clinical=rules.load.output.clinical,
        annotation=rules.aggregate.input.annotation,
        factors=rules.estimate_factors.output.factors,
        association=rules.associate.output.association,
        gene_sets=only_if(plan.gene_set_files, rules.relate_gene_sets.output.gene_sets),
        evidence=rules.weigh_genes.output.evidence,
        fits=expand(FIT, method=plan.frozen()),
        signatures=rules.aggregate.input.signatures,
        evaluation=rules.aggregate.output.evaluation,
        validations=expand(rules.validate.output.evaluation, name=plan.validation_files),
        validation_tables=expand(rules.load_validation.output.clinical, name=plan.validation_files),
    output:
        published=directory("results/intermediate/published/report"),
    log:
        "logs/report.log",
    priority: 1
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("report.report"),
        provenance=dump(plan.provenance()),
        late_files=lambda _: only_if(is_hosted, plan.all_files),
    script:
        "../scripts/run_stage.py"
