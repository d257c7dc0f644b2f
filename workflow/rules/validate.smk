rule load_validation:
    """Read a validation cohort as the training cohort was read."""
    input:
        files=lambda wildcards: user_files(plan.validation_files[wildcards.name]),
        training=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
    output:
        cohort=VALIDATION_COHORT,
        clinical="results/intermediate/validation/{name}/clinical.parquet",
    log:
        "logs/load_validation/{name}.log",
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
        cohort=rules.load.output.cohort,
        validation=rules.load_validation.output.cohort,
        factors=rules.estimate_factors.output.factors,
        models=expand(FROZEN_MODEL, method=plan.frozen()),
        signatures=rules.aggregate.input.signatures,
        refitted=expand(REFITTED, method=plan.compared, allow_missing=True),
    output:
        evaluation="results/intermediate/validation/{name}/evaluation.parquet",
        published=directory("results/intermediate/published/validate/{name}"),
    log:
        "logs/validate/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("validate.validate"),
        design=dump(plan.design),
        standardize=lambda wildcards: plan.typed.validation_entry(wildcards.name).standardize,
        seed=plan.typed.seed,
    script:
        "../scripts/run_stage.py"
