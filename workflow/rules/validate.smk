rule load_validation:
    """Read a validation cohort as the training cohort was read."""
    input:
        files=lambda wildcards: user_files(plan.validation_files[wildcards.name]),
        training=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
    output:
        cohort=VALIDATION_COHORT,
    log:
        "logs/load_validation/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=reading_validation.memory,
        runtime=reading_validation.runtime,
    params:
        settings=lambda wildcards: dump(plan.typed.validation_settings(wildcards.name)),
        digests=lambda wildcards: plan.digests_of(plan.validation_files[wildcards.name]),
        made=lambda wildcards: made_by_host(plan.validation_files[wildcards.name]),
        code=plan.code["load_validation"],
    script:
        "../scripts/load_validation.py"


rule validate:
    """Apply the frozen models to a validation cohort."""
    input:
        cohort=rules.load.output.cohort,
        validation=rules.load_validation.output.cohort,
        factors=rules.estimate_factors.output.factors,
        models=expand(FROZEN_MODEL, method=plan.frozen()),
        refitted=expand(REFITTED, method=plan.compared, allow_missing=True),
    output:
        summary="results/intermediate/tables/validation/{name}/summary.tsv",
        predictions="results/intermediate/tables/validation/{name}/predictions.tsv",
        compare=only_if(plan.compared, "results/intermediate/tables/validation/{name}/compare.tsv"),
        by_class=only_if(
            plan.has_classes, "results/intermediate/tables/validation/{name}/by_class.tsv"
        ),
        confusion=only_if(
            plan.has_classes, "results/intermediate/tables/validation/{name}/confusion.tsv"
        ),
        evaluation="results/intermediate/validation/{name}/evaluation.parquet",
    log:
        "logs/validate/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        methods=plan.dumps(),
        random=dump(plan.random_genes),
        primary=plan.typed.primary_method,
        standardize=lambda wildcards: plan.typed.validation_entry(wildcards.name).standardize,
        seed=plan.typed.seed,
        code=plan.code["validate"],
    script:
        "../scripts/validate.py"
