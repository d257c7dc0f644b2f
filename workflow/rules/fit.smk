rule fit:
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
        method="|".join(CHOICES),
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="train:fit",
        methods=lambda wildcards: [wildcards.method],
        settings=lambda wildcards: plan.fit_settings(wildcards.method),
        code=plan.code,
    script:
        "../scripts/run_stage.py"


rule fit_references:
    input:
        cohort=rules.load.output.cohort,
        standardized=standardized_for(REFERENCES),
        factors=rules.estimate_factors.output.factors,
    output:
        models=expand(MODEL, method=plan.methods(REFERENCES)),
        fits=expand(FIT, method=plan.methods(REFERENCES)),
    log:
        "logs/fit/references.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage="train:fit",
        methods=plan.methods(REFERENCES),
        settings=plan.fit_settings(REFERENCES),
        code=plan.code,
    script:
        "../scripts/run_stage.py"


# The copy goes when its method leaves the config, and the fit stays for its return.
rule publish_model:
    input:
        MODEL,
    output:
        "results/models/{method}.parquet",
    log:
        "logs/publish_model/{method}.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    shell:
        "(cp {input:q} {input:q}.tmp && mv {input:q}.tmp {output:q}) 2> {log:q}"
