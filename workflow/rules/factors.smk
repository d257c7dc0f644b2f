rule standardize:
    """Standardise the genes of the whole cohort."""
    input:
        unpack(cohort_input),
    output:
        standardized=STANDARDIZED,
    log:
        log_of("standardize/{scaling}"),
    priority: 2
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("preprocess.standardize_cohort"),
    script:
        "../scripts/run_stage.py"


rule estimate_factors:
    """Estimate the factors of the whole cohort."""
    input:
        standardized=standardized_for(REFERENCE_JOB),
    output:
        factors=FACTORS,
    log:
        log_of("estimate_factors"),
    priority: 2
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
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
        unpack(cohort_input),
        annotation=annotation_file,
        standardized=standardized_for(REFERENCE_JOB),
        factors=FACTORS,
    output:
        association=ASSOCIATION,
        published=directory(published_by("associate")),
    log:
        log_of("associate"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.associate"),
    script:
        "../scripts/run_stage.py"


rule weigh_genes:
    """Give each gene its probability, and find the credible sets."""
    input:
        unpack(cohort_input),
        standardized=standardized_for(REFERENCE_JOB),
        factors=FACTORS,
    output:
        evidence=EVIDENCE,
    log:
        log_of("weigh_genes"),
    priority: 1
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("infer.weigh_genes"),
        seed=plan.typed.seed,
    script:
        "../scripts/run_stage.py"
