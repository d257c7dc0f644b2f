rule relate_gene_sets:
    """Find the gene sets that the factors and the score follow."""
    input:
        unpack(cohort_input),
        files=lambda _: user_files(plan.gene_set_files),
        annotation=annotation_file,
        standardized=standardized_for(REFERENCE_JOB),
        factors=FACTORS,
        model=only_if(plan.typed.dense_method, filled(MODEL, method=plan.typed.dense_method)),
    output:
        gene_sets=GENE_SETS,
        published=directory(published_by("relate_gene_sets")),
    log:
        log_of("relate_gene_sets"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.relate_gene_sets"),
        file=plan.config["gene_sets"],
        planned=lambda _: planned(plan.gene_set_files),
    script:
        "../scripts/run_stage.py"
