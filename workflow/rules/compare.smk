rule match_compared:
    """Find the genes of an entry of `compare` in the training cohort."""
    input:
        unpack(cohort_input),
        files=lambda wildcards: user_files(plan_of(wildcards).compared[wildcards.method].files()),
        annotation=annotation_file,
    output:
        lists=SIGNATURE,
    log:
        log_of("match_compared/{method}"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("match_compared.match_compared"),
        entry=lambda wildcards: dump(plan_of(wildcards).compared[wildcards.method]),
        subject=lambda wildcards: plan_of(wildcards).subject_for(wildcards.method),
        planned=lambda wildcards: planned(plan_of(wildcards).compared[wildcards.method].files()),
    script:
        "../scripts/run_stage.py"


rule refit_compared:
    """Fit an entry of `compare` to the genes that a validation cohort has too, and score it."""
    input:
        unpack(cohort_input),
        validation=validation_file,
        lists=lambda wildcards: lists_for(wildcards.method),
    output:
        predictions=REFITTED,
    log:
        log_of("refit_compared/{name}/{method}"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("prepare_validation.refit_compared"),
        method=lambda wildcards: plan_of(wildcards).dumps(wildcards.method)[0],
        standardize=lambda wildcards: plan.typed.validation_entry(wildcards.name).standardize,
    script:
        "../scripts/run_stage.py"
