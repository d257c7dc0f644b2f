rule fit:
    """Fit one selector, or a primary signature, to the whole cohort."""
    input:
        cohort=rules.load.output.cohort,
        standardized=lambda wildcards: standardized_for(wildcards.method),
        lists=lambda wildcards: lists_for(wildcards.method),
        factors=lambda wildcards: only_if(
            plan.uses_factors(wildcards.method), rules.estimate_factors.output.factors
        ),
    output:
        models=[MODEL],
        fits=[FIT],
    log:
        "logs/fit/{method}.log",
    wildcard_constraints:
        method=any_of(name for name in plan.frozen() if name in plan.jobs),
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("fit.fit"),
        methods=lambda wildcards: plan.dumps(wildcards.method),
        cutoff_seed=plan.typed.cutoff_seed,
    script:
        "../scripts/run_stage.py"


use rule fit as fit_references with:
    input:
        cohort=rules.load.output.cohort,
        standardized=standardized_for(REFERENCE_JOB),
        lists=lists_for(REFERENCE_JOB),
        factors=rules.estimate_factors.output.factors,
    output:
        models=expand(MODEL, method=plan.frozen(REFERENCE_JOB)),
        fits=expand(FIT, method=plan.names(REFERENCE_JOB)),
    log:
        "logs/fit/references.log",
    params:
        stage=plan.stage("fit.fit"),
        methods=plan.dumps(REFERENCE_JOB),
        cutoff_seed=plan.typed.cutoff_seed,


rule choose_cutoffs:
    """Give each frozen model the cut-off that `decision` asks for."""
    input:
        cohort=rules.load.output.cohort,
        fitted=expand(MODEL, method=plan.frozen()),
        fits=expand(FIT, method=plan.frozen()),
    output:
        models=expand(MODEL_WITH_CUTOFF, method=plan.frozen()),
    log:
        "logs/choose_cutoffs.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("aggregate.choose_cutoffs"),
        decision=plan.config["decision"],
    script:
        "../scripts/run_stage.py"
