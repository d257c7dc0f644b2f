rule load_validation:
    input:
        files=lambda wildcards: user_files(plan.validation_files[wildcards.name]),
        training=rules.load.output.cohort,
    output:
        cohort="results/intermediate/validation/{name}/cohort.parquet",
    log:
        "logs/load_validation/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=parsing_memory,
        runtime=runtime,
    params:
        stage="load:load_validation",
        settings=lambda wildcards: plan.validation_settings(wildcards.name),
        digests=lambda wildcards: plan.digests_of(plan.validation_files[wildcards.name]),
        code=plan.code,
    script:
        "../scripts/run_stage.py"


rule validate:
    input:
        cohort=rules.load.output.cohort,
        validation=rules.load_validation.output.cohort,
        factors=rules.estimate_factors.output.factors,
        models=expand(MODEL, method=plan.rows),
    output:
        summary="results/tables/validation/{name}/summary.tsv",
        predictions="results/tables/validation/{name}/predictions.tsv",
        evaluation="results/intermediate/validation/{name}/evaluation.parquet",
    log:
        "logs/validate/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="validate:validate",
        name=lambda wildcards: wildcards.name,
        standardize=lambda wildcards: plan.validation(wildcards.name)["standardize"],
        settings=plan.settings("methods", "seed"),
        code=plan.code,
    script:
        "../scripts/run_stage.py"
