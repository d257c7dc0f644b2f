# Snakemake deletes a job's outputs in this order, and the job writes them in the opposite one.
# So the report is never there without the rest.
RESULTS = [
    rules.report.output.page,
    rules.report.output.verdict,
    rules.report.output.genes,
    rules.report.output.assumptions,
    *tables_among(rules.aggregate.output),
    *tables_among(rules.associate.output),
    *tables_among(only_if(plan.gene_set_files, rules.relate_gene_sets.output)),
    *tables_among(expand(rules.validate.output, name=plan.validation_files)),
    *expand(ANNOTATED_MODEL if plan.annotation_files else FROZEN_MODEL, method=plan.frozen()),
]


rule publish:
    """Replace the last analysis in results with this one, once all of it is made."""
    input:
        sources=[*RESULTS, rules.aggregate.output.evaluation],
        made=[rules.report.output.figures, rules.report.output.tables],
        cohort_files=rules.load.output,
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
        copies=[*map(published, RESULTS), "results/intermediate/published_evaluation.parquet"],
        # Without `update`, Snakemake would delete a folder with any file of the user's in it.
        figures=update(directory("results/figures")),
        tables=update(directory("results/tables/report")),
    log:
        "logs/publish.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    params:
        analysis=plan.analysis,
        code=plan.code["publish"],
    script:
        "../scripts/publish.py"
