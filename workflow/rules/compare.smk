rule match_compared:
    """Find the genes of an entry of `compare` in the training cohort."""
    input:
        files=lambda wildcards: user_files(plan.compared[wildcards.method].files()),
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
    output:
        lists=SIGNATURE,
    log:
        "logs/match_compared/{method}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("match_compared.match_compared"),
        entry=lambda wildcards: dump(plan.compared[wildcards.method]),
        subject=lambda wildcards: plan.subject_for(wildcards.method),
        planned=lambda wildcards: planned(plan.compared[wildcards.method].files()),
    script:
        "../scripts/run_stage.py"


rule refit_compared:
    """Fit an entry of `compare` to the genes that a validation cohort has too, and score it."""
    input:
        cohort=rules.load.output.cohort,
        validation=VALIDATION_COHORT,
        lists=lambda wildcards: lists_for(wildcards.method),
    output:
        predictions=REFITTED,
    log:
        "logs/refit_compared/{name}/{method}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("prepare_validation.refit_compared"),
        method=lambda wildcards: plan.dumps(wildcards.method)[0],
        standardize=lambda wildcards: plan.typed.validation_entry(wildcards.name).standardize,
    script:
        "../scripts/run_stage.py"
