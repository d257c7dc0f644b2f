rule evaluate_splits:
    """Train a method on a batch of splits, and score the test samples."""
    input:
        unpack(cohort_input),
        lists=lambda wildcards: lists_for(wildcards.job),
    output:
        batch=BATCH,
    log:
        log_of("evaluate_splits/{job}/{start}-{stop}"),
    priority: 1
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(batch_length(wildcards))
    resources:
        slots=1,
        mem_mb=memory,
        runtime=batch_runtime,
    params:
        stage=plan.stage("hold_out.evaluate_splits"),
        methods=lambda wildcards: plan_of(wildcards).dumps(wildcards.job),
        settings=dump(plan.typed.splitting),
        cutoff_seed=lambda wildcards: plan_of(wildcards).typed.cutoff_seed,
    script:
        "../scripts/run_stage.py"


rule leave_out:
    """Train a method without each cohort in turn, and score that cohort."""
    input:
        unpack(cohort_input),
        lists=lambda wildcards: lists_for(wildcards.job),
    output:
        predictions=LEFT_OUT,
    log:
        log_of("leave_out/{job}"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(len(plan_of(wildcards).typed.cohort_names))
    resources:
        slots=1,
        mem_mb=memory,
        runtime=left_out_runtime,
    params:
        stage=plan.stage("hold_out.leave_out"),
        methods=lambda wildcards: plan_of(wildcards).dumps(wildcards.job),
    script:
        "../scripts/run_stage.py"


rule random_genes:
    """Weight random sets of genes on the same training samples, and score the test samples."""
    input:
        unpack(cohort_input),
        signatures=each(SIGNATURE, method=plan.subject_entries),
    output:
        scores=RANDOM_GENES,
    log:
        log_of("random_genes"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    threads: lambda wildcards: threads_for(plan.typed.evaluation.splits)
    resources:
        slots=1,
        mem_mb=memory,
        runtime=random_runtime,
    params:
        stage=plan.stage("hold_out.random_genes"),
        row=lambda wildcards: dump(plan_of(wildcards).random_genes),
        subject=lambda wildcards: plan_of(wildcards).subject_design,
        splits=plan.typed.evaluation.splits,
        settings=dump(plan.typed.splitting),
    script:
        "../scripts/run_stage.py"


rule aggregate:
    """Judge any held-out predictions, and write the result tables."""
    input:
        unpack(cohort_input),
        annotation=annotation_file,
        models=frozen_models,
        panel_fit=only_if(plan.has_assay, filled(FIT, method="panel")),
        batches=batch_files,
        signatures=each(SIGNATURE, method=plan.listing),
        clinical=only_if(plan.typed.subgroups, clinical_file),
        random=only_if(plan.evaluates, RANDOM_GENES),
        left_out=left_out_files,
    output:
        evaluation=EVALUATION,
        published=directory(published_by("aggregate")),
    log:
        log_of("aggregate"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("aggregate.aggregate"),
        design=lambda wildcards: dump(plan_of(wildcards).design),
        subgroups=plan.typed.subgroup_columns,
        splitting=dump(plan.typed.splitting),
        settings=dump(plan.typed.evaluation),
        remarks=remarks_digest,
    script:
        "../scripts/run_stage.py"
