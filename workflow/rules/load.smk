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
            settings=plan.load_settings,
            digests=plan.digests_of(plan.files),
            made=lambda _: made_by_host(plan.files),
            code=plan.code["load"],
        script:
            "../scripts/load.py"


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
        settings=dump(plan.typed.annotation_settings()),
        digests=plan.digests_of(plan.annotation_files),
        made=lambda _: made_by_host(plan.annotation_files),
        code=plan.code["load_annotation"],
    script:
        "../scripts/load_annotation.py"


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
        settings=plan.config["panel"],
        digests=plan.digests_of(plan.list_files),
        made=lambda _: made_by_host(plan.list_files),
        code=plan.code["load_gene_lists"],
    script:
        "../scripts/load_gene_lists.py"
