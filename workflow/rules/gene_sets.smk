rule relate_gene_sets:
    """Find the gene sets that the factors and the score follow."""
    input:
        files=lambda _: user_files(plan.gene_set_files),
        cohort=rules.load.output.cohort,
        annotation=rules.aggregate.input.annotation,
        standardized=rules.estimate_factors.input.standardized,
        factors=rules.estimate_factors.output.factors,
        model=only_if(plan.typed.dense_method, MODEL.format(method=plan.typed.dense_method)),
    output:
        gene_sets="results/intermediate/gene_sets.parquet",
        published=directory("results/intermediate/published/relate_gene_sets"),
    log:
        "logs/relate_gene_sets.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.relate_gene_sets"),
        file=plan.config["gene_sets"],
        planned=lambda _: planned(plan.gene_set_files),
    script:
        "../scripts/run_stage.py"
