rule fit:
    """Fit one selector to the whole cohort."""
    input:
        cohort=rules.load.output.cohort,
        standardized=lambda wildcards: standardized_for(wildcards.method),
        factors=lambda wildcards: only_if(
            plan.uses_factors(wildcards.method), rules.estimate_factors.output.factors
        ),
    output:
        models=[MODEL],
        fits=[FIT],
    log:
        "logs/fit/{method}.log",
    wildcard_constraints:
        method="|".join(plan.typed.methods),
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        methods=lambda wildcards: plan.dumps(wildcards.method),
        code=plan.code["fit"],
    script:
        "../scripts/fit.py"


use rule fit as fit_references with:
    input:
        cohort=rules.load.output.cohort,
        standardized=standardized_for(REFERENCE_JOB),
        factors=rules.estimate_factors.output.factors,
    output:
        models=expand(MODEL, method=plan.frozen(REFERENCE_JOB)),
        fits=expand(FIT, method=plan.names(REFERENCE_JOB)),
    log:
        "logs/fit/references.log",
    params:
        methods=plan.dumps(REFERENCE_JOB),
        code=plan.code["fit"],
