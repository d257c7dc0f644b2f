rule standardize:
    """Standardise the genes of the whole cohort."""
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
        stage=plan.stage("preprocess.standardize_cohort"),
    script:
        "../scripts/run_stage.py"


rule estimate_factors:
    """Estimate the factors of the whole cohort."""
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
        stage=plan.stage("preprocess.estimate_cohort_factors"),
        settings=dump(plan.typed.factors),
    script:
        "../scripts/run_stage.py"


rule associate:
    """Test each gene against the outcome."""
    input:
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
        standardized=rules.estimate_factors.input.standardized,
        factors=rules.estimate_factors.output.factors,
    output:
        association="results/intermediate/association.parquet",
        published=directory("results/intermediate/published/associate"),
    log:
        "logs/associate.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.associate"),
    script:
        "../scripts/run_stage.py"


rule weigh_genes:
    """Give each gene its probability, and find the credible sets."""
    input:
        cohort=rules.load.output.cohort,
        standardized=rules.estimate_factors.input.standardized,
        factors=rules.estimate_factors.output.factors,
    output:
        evidence="results/intermediate/evidence.parquet",
    log:
        "logs/weigh_genes.log",
    priority: 1
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.weigh_genes"),
        seed=plan.typed.seed,
    script:
        "../scripts/run_stage.py"
