rule evaluate_splits:
    """Train a method on a batch of splits, and score the test samples."""
    input:
        cohort=rules.load.output.cohort,
        lists=lambda wildcards: lists_for(wildcards.job),
    output:
        batch=BATCH,
    log:
        "logs/evaluate_splits/{job}/{start}-{stop}.log",
    priority: 1
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(batch_length(wildcards))
    resources:
        mem_mb=memory,
        runtime=batch_runtime,
    params:
        methods=lambda wildcards: plan.dumps(wildcards.job),
        settings=dump(plan.typed.splitting),
        cutoff_seed=plan.typed.cutoff_seed,
        code=plan.code["evaluate_splits"],
    script:
        "../scripts/evaluate_splits.py"


rule leave_out:
    """Train a method without each cohort in turn, and score that cohort."""
    input:
        cohort=rules.load.output.cohort,
        lists=lambda wildcards: lists_for(wildcards.job),
    output:
        predictions="results/intermediate/left_out/{job}.parquet",
    log:
        "logs/leave_out/{job}.log",
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(len(plan.typed.cohort_names))
    resources:
        mem_mb=memory,
        runtime=left_out_runtime,
    params:
        methods=lambda wildcards: plan.dumps(wildcards.job),
        code=plan.code["leave_out"],
    script:
        "../scripts/leave_out.py"


rule random_genes:
    """Weight random sets of genes on the same training samples, and score the test samples."""
    input:
        cohort=rules.load.output.cohort,
    output:
        scores="results/intermediate/random_genes.parquet",
    log:
        "logs/random_genes.log",
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(plan.typed.evaluation.splits)
    resources:
        mem_mb=memory,
        runtime=random_runtime,
    params:
        row=dump(plan.random_genes),
        splits=plan.typed.evaluation.splits,
        settings=dump(plan.typed.splitting),
        code=plan.code["random_genes"],
    script:
        "../scripts/random_genes.py"


rule aggregate:
    """Judge any held-out predictions, and write the result tables."""
    input:
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
        models=expand(FROZEN_MODEL, method=plan.frozen()),
        panel_fit=only_if(plan.has_assay, FIT.format(method="panel")),
        batches=[BATCH.format(**batch) for batch in plan.batches()],
        compared=expand(FIT, method=plan.compared),
        random=only_if(plan.evaluates, rules.random_genes.output.scores),
        left_out=only_if(
            plan.leaves_cohorts_out, expand(rules.leave_out.output.predictions, job=plan.jobs)
        ),
    output:
        summary=only_if(plan.evaluates, "results/intermediate/tables/summary.tsv"),
        signature="results/intermediate/tables/signature.tsv",
        predictions=only_if(plan.evaluates, "results/intermediate/tables/predictions.parquet"),
        differences=only_if(plan.evaluates, "results/intermediate/tables/differences.tsv"),
        by_size=only_if(plan.evaluates, "results/intermediate/tables/by_size.tsv"),
        compare=only_if(plan.evaluates and plan.compared, "results/intermediate/tables/compare.tsv"),
        panel=only_if(plan.has_assay, "results/intermediate/tables/panel.tsv"),
        substitutes=only_if(plan.has_assay, "results/intermediate/tables/substitutes.tsv"),
        effects=only_if(plan.has_effects, "results/intermediate/tables/effects.tsv"),
        by_class=only_if(plan.judges_classes, "results/intermediate/tables/by_class.tsv"),
        confusion=only_if(plan.judges_classes, "results/intermediate/tables/confusion.tsv"),
        by_cohort=only_if(plan.leaves_cohorts_out, "results/intermediate/tables/by_cohort.tsv"),
        across_cohorts=only_if(
            plan.leaves_cohorts_out, "results/intermediate/tables/across_cohorts.tsv"
        ),
        evaluation="results/intermediate/evaluation.parquet",
        # The models get their probes' symbols only here, so that a new annotation refits nothing.
        annotated=only_if(plan.annotation_files, expand(ANNOTATED_MODEL, method=plan.frozen())),
    log:
        "logs/aggregate.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        methods=plan.dumps(),
        primary=plan.typed.primary_method,
        splitting=dump(plan.typed.splitting),
        settings=dump(plan.typed.evaluation),
        code=plan.code["aggregate"],
    script:
        "../scripts/aggregate.py"
