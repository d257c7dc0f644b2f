rule fit:
    """Fit one selector, a primary signature or the covariates to the whole cohort."""
    input:
        unpack(cohort_input),
        standardized=lambda wildcards: standardized_for(wildcards.method),
        lists=lambda wildcards: lists_for(wildcards.method),
        factors=lambda wildcards: only_if(plan.uses_factors(wildcards.method), FACTORS),
    output:
        models=[MODEL],
        fits=[FIT],
    log:
        log_of("fit/{method}"),
    wildcard_constraints:
        method=any_of({*plan.frozen(), CLINICAL.name}.difference(ALWAYS_FITTED)),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("fit.fit"),
        methods=lambda wildcards: plan_of(wildcards).dumps(wildcards.method),
        cutoff_seed=lambda wildcards: plan_of(wildcards).typed.cutoff_seed,
    script:
        "../scripts/run_stage.py"


use rule fit as fit_references with:
    input:
        unpack(cohort_input),
        standardized=standardized_for(REFERENCE_JOB),
        lists=lists_for(REFERENCE_JOB),
        factors=FACTORS,
    output:
        models=each(MODEL, method=ALWAYS_FITTED),
        fits=each(FIT, method=ALWAYS_FITTED),
    log:
        log_of("fit/references"),
    params:
        stage=plan.stage("fit.fit"),
        methods=plan.dumps(*ALWAYS_FITTED),
        cutoff_seed=lambda wildcards: plan_of(wildcards).typed.cutoff_seed,


rule choose_cutoffs:
    """Give a frozen model the cut-off that `decision` asks for."""
    input:
        unpack(cohort_input),
        fitted=MODEL,
        fit=FIT,
    output:
        model=MODEL_WITH_CUTOFF,
    log:
        log_of("choose_cutoffs/{method}"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("aggregate.choose_cutoff"),
        decision=lambda wildcards: plan_of(wildcards).config["decision"],
    script:
        "../scripts/run_stage.py"
