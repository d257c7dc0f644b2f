# Either way, the later rules read the files that `cohort_file` and `clinical_file` name.
if plan.outcomes:

    include: "outcomes.smk"

elif plan.member_files:

    include: "pool.smk"

else:

    rule load:
        """Read the training cohort from the user's files."""
        input:
            files=lambda _: user_files(plan.files),
            records=local(records_marker()),
        output:
            cohort=COHORT,
            clinical=CLINICAL_TABLE,
        log:
            "logs/load.log",
        conda:
            "../envs/environment.yaml"
        threads: 4
        resources:
            mem_mb=reading_training.memory,
            runtime=reading_training.runtime,
        params:
            stage=plan.stage("load.load"),
            settings=dump(plan.typed.cohort_settings()),
            planned=lambda _: planned(plan.files),
        script:
            "../scripts/run_stage.py"


rule load_annotation:
    """Read each probe's gene symbol."""
    input:
        unpack(cohort_input),
        files=lambda wildcards: user_files(plan_of(wildcards).annotation_files),
    output:
        annotation=ANNOTATION,
    log:
        log_of("load_annotation"),
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=reading_annotation.memory,
        runtime=reading_annotation.runtime,
    params:
        stage=plan.stage("match_genes.load_annotation"),
        settings=lambda wildcards: dump(plan_of(wildcards).typed.annotation_settings()),
        planned=lambda wildcards: planned(plan_of(wildcards).annotation_files),
    script:
        "../scripts/run_stage.py"


rule load_gene_lists:
    """Find the rows that the panel may take, by its lists and by the genes' symbols."""
    input:
        unpack(cohort_input),
        files=lambda _: user_files(plan.list_files),
        annotation=annotation_file,
    output:
        lists=GENE_LISTS,
    log:
        log_of("load_gene_lists"),
    # A bad list should stop the run before the other methods are fitted.
    priority: 2
    group:
        GROUP
    conda:
        "../envs/environment.yaml"
    resources:
        slots=1,
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("match_genes.load_gene_lists"),
        settings=plan.config["panel"],
        planned=lambda _: planned(plan.list_files),
    script:
        "../scripts/run_stage.py"
