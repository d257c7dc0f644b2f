rule report:
    """Draw the verdict, and write the table of genes and the report with its figures and tables."""
    input:
        unpack(cohort_input),
        clinical=clinical_file,
        annotation=annotation_file,
        factors=FACTORS,
        association=ASSOCIATION,
        gene_sets=only_if(plan.gene_set_files, GENE_SETS),
        evidence=EVIDENCE,
        fits=lambda wildcards: each(FIT, method=plan_of(wildcards).frozen()),
        signatures=each(SIGNATURE, method=plan.listing),
        evaluation=EVALUATION,
        validations=lambda wildcards: each(VALIDATED, name=plan_of(wildcards).validation_files),
        validation_tables=validation_tables,
        corrected=only_if(plan.outcomes, CORRECTED),
    output:
        published=directory(published_by("report")),
    log:
        log_of("report"),
    priority: 1
    group:
        REPORTS
    conda:
        "../envs/environment.yaml"
    threads: 1 if plan.outcomes else threads_for(4, side_by_side=1)
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("report.report"),
        provenance=lambda wildcards: dump(plan_of(wildcards).provenance()),
        late_files=lambda _: only_if(is_hosted, plan.typed.all_files()),
    script:
        "../scripts/run_stage.py"
