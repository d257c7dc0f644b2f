# Either way, the later rules read the outputs of `load`.
if plan.member_files:

    include: "pool.smk"

else:

    rule load:
        """Read the training cohort from the user's files."""
        input:
            files=lambda _: user_files(plan.files),
            records=local(records_marker()),
        output:
            cohort=f"results/intermediate/cohort-{plan.cohort_name}.parquet",
            clinical=f"results/intermediate/clinical-{plan.cohort_name}.parquet",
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
        files=lambda _: user_files(plan.annotation_files),
        cohort=rules.load.output.cohort,
    output:
        annotation="results/intermediate/annotation.parquet",
    log:
        "logs/load_annotation.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=reading_annotation.memory,
        runtime=reading_annotation.runtime,
    params:
        stage=plan.stage("match_genes.load_annotation"),
        settings=dump(plan.typed.annotation_settings()),
        planned=lambda _: planned(plan.annotation_files),
    script:
        "../scripts/run_stage.py"


rule load_gene_lists:
    """Find the rows that the panel may take, by its lists and by the genes' symbols."""
    input:
        files=lambda _: user_files(plan.list_files),
        cohort=rules.load.output.cohort,
        annotation=only_if(plan.annotation_files, rules.load_annotation.output.annotation),
    output:
        lists=GENE_LISTS,
    log:
        "logs/load_gene_lists.log",
    # A bad list should stop the run before the other methods are fitted.
    priority: 2
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("match_genes.load_gene_lists"),
        settings=plan.config["panel"],
        planned=lambda _: planned(plan.list_files),
    script:
        "../scripts/run_stage.py"
