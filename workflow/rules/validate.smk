rule load_validation:
    """Read a validation cohort as the training cohort was read."""
    input:
        files=lambda wildcards: user_files(plan.validation_files[wildcards.name]),
        training=cohort_file,
        annotation=annotation_file,
    output:
        cohort=VALIDATION_COHORT,
        clinical=VALIDATION_TABLE,
    log:
        log_of("load_validation/{name}"),
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=reading_validation.memory,
        runtime=reading_validation.runtime,
    params:
        stage=plan.stage("prepare_validation.load_validation"),
        settings=lambda wildcards: dump(plan.typed.validation_settings(wildcards.name)),
        planned=lambda wildcards: planned(plan.validation_files[wildcards.name]),
    script:
        "../scripts/run_stage.py"


rule validate:
    """Apply the frozen models to a validation cohort."""
    input:
        unpack(cohort_input),
        validation=validation_file,
        factors=FACTORS,
        models=frozen_models,
        signatures=each(SIGNATURE, method=plan.listing),
        refitted=each(REFITTED, method=plan.compared),
    output:
        evaluation=VALIDATED,
        published=directory(published_by("validate/{name}")),
    log:
        log_of("validate/{name}"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("validate.validate"),
        design=lambda wildcards: dump(plan_of(wildcards).design),
        standardize=lambda wildcards: plan.typed.validation_entry(wildcards.name).standardize,
        seed=plan.typed.seed,
    script:
        "../scripts/run_stage.py"
