rule standardize:
    input:
        cohort=rules.load.output.cohort,
    output:
        standardized=STANDARDIZED,
    log:
        "logs/standardize/{scaling}.log",
    priority: 2
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="train:standardize",
        robust=lambda wildcards: wildcards.scaling == "robust",
        code=plan.code,
    script:
        "../scripts/run_stage.py"


rule estimate_factors:
    input:
        standardized=STANDARDIZED.format(scaling=plan.factor_scaling),
    output:
        factors="results/intermediate/factors.parquet",
    log:
        "logs/estimate_factors.log",
    priority: 2
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="train:estimate_factors",
        settings=plan.settings("factors"),
        code=plan.code,
    script:
        "../scripts/run_stage.py"


rule associate:
    input:
        cohort=rules.load.output.cohort,
        standardized=rules.estimate_factors.input.standardized,
        factors=rules.estimate_factors.output.factors,
    output:
        table="results/tables/association.tsv",
        association="results/intermediate/association.parquet",
    log:
        "logs/associate.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="associate:associate",
        code=plan.code,
    script:
        "../scripts/run_stage.py"
