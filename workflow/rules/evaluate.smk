rule evaluate_splits:
    input:
        cohort=rules.load.output.cohort,
    output:
        batch=BATCH,
    log:
        "logs/evaluate_splits/{job}/{start}-{stop}.log",
    priority: 1
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=batch_runtime,
    params:
        stage="evaluate:evaluate_splits",
        methods=lambda wildcards: plan.methods(wildcards.job),
        start=lambda wildcards: int(wildcards.start),
        stop=lambda wildcards: int(wildcards.stop),
        settings=lambda wildcards: plan.split_settings(wildcards.job),
        code=plan.code,
    script:
        "../scripts/run_stage.py"


rule aggregate:
    input:
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
        models=expand(MODEL, method=plan.rows),
        batches=[BATCH.format(**batch) for batch in plan.batches()],
    output:
        summary="results/tables/summary.tsv",
        signature="results/tables/signature.tsv",
        predictions="results/tables/predictions.parquet",
        differences="results/tables/differences.tsv",
        by_size="results/tables/by_size.tsv",
        panel=only_if(plan.has_assay, "results/tables/panel.tsv"),
        effects=only_if(plan.has_effects, "results/tables/effects.tsv"),
        evaluation="results/intermediate/evaluation.parquet",
    log:
        "logs/aggregate.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="aggregate:aggregate",
        settings=plan.settings("methods", "evaluation.first"),
        code=plan.code,
    script:
        "../scripts/run_stage.py"
