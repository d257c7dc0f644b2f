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
        stage=plan.stage("hold_out.evaluate_splits"),
        methods=lambda wildcards: plan.dumps(wildcards.job),
        settings=dump(plan.typed.splitting),
        cutoff_seed=plan.typed.cutoff_seed,
    script:
        "../scripts/run_stage.py"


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
        stage=plan.stage("hold_out.leave_out"),
        methods=lambda wildcards: plan.dumps(wildcards.job),
    script:
        "../scripts/run_stage.py"


rule random_genes:
    """Weight random sets of genes on the same training samples, and score the test samples."""
    input:
        cohort=rules.load.output.cohort,
        signatures=expand(SIGNATURE, method=plan.subject_entries),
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
        stage=plan.stage("hold_out.random_genes"),
        row=dump(plan.random_genes),
        subject=plan.subject_design,
        splits=plan.typed.evaluation.splits,
        settings=dump(plan.typed.splitting),
    script:
        "../scripts/run_stage.py"


rule aggregate:
    """Judge any held-out predictions, and write the result tables."""
    input:
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
        models=expand(FROZEN_MODEL, method=plan.frozen()),
        panel_fit=only_if(plan.has_assay, FIT.format(method="panel")),
        batches=[BATCH.format(**batch) for batch in plan.batches()],
        signatures=expand(SIGNATURE, method=plan.listing),
        clinical=only_if(plan.typed.subgroups, rules.load.output.clinical),
        random=only_if(plan.evaluates, rules.random_genes.output.scores),
        left_out=only_if(
            plan.leaves_cohorts_out, expand(rules.leave_out.output.predictions, job=plan.jobs)
        ),
    output:
        evaluation="results/intermediate/evaluation.parquet",
        published=directory("results/intermediate/published/aggregate"),
    log:
        "logs/aggregate.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("aggregate.aggregate"),
        design=dump(plan.design),
        subgroups=plan.typed.subgroup_columns,
        splitting=dump(plan.typed.splitting),
        settings=dump(plan.typed.evaluation),
    script:
        "../scripts/run_stage.py"
