rule publish:
    """Replace the last analysis in results with this one, once all of it is made."""
    input:
        folders=[
            rules.report.output.published,
            rules.aggregate.output.published,
            rules.associate.output.published,
            *only_if(plan.gene_set_files, [rules.relate_gene_sets.output.published]),
            *expand(rules.validate.output.published, name=plan.validation_files),
        ],
        cohort_files=rules.load.output,
        deletions=local(deletions_marker(Path(rules.report.output.published).parents[2])),
        # A failed job's output is gone, and Snakemake would take what was made from it for current.
        earlier=[
            *rules.report.input,
            *rules.aggregate.input,
            *rules.choose_cutoffs.input,
            *expand(REFITTED, name=plan.validation_files, method=plan.compared),
            *map(standardized_for, plan.jobs),
            *map(lists_for, plan.jobs),
            *expand(rules.load_validation.output, name=plan.validation_files),
        ],
    output:
        # Snakemake deletes these in order, so the report is never there without the rest.
        page="results/report.html",
        verdict="results/verdict.json",
        models=expand("results/models/{method}.parquet", method=plan.frozen()),
    log:
        "logs/publish.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    params:
        stage=plan.stage("publish.publish"),
        analysis=plan.analysis,
    script:
        "../scripts/run_stage.py"


rule published_file:
    """Let a table or a figure be a target, or an input of another workflow's rule."""
    input:
        rules.publish.output.page,
    output:
        update("results/{folder,tables|figures}/{file}"),
    localrule: True
