rule publish:
    """Replace the last analysis in results with this one, once all of it is made."""
    input:
        folders=lambda _: of_each_outcome(published_folders) + only_if(plan.outcomes, [OVERVIEW]),
        cohort_files=only_if(not plan.outcomes, [COHORT, CLINICAL_TABLE]),
        # A failed job's output is gone, and Snakemake would take what was made from it for current.
        earlier=lambda _: of_each_outcome(intermediate_files) + only_if(plan.outcomes, [CORRECTED]),
        deletions=local(deletions_marker(results_folder(rules.report.output.published))),
    output:
        # Snakemake deletes these in order, so the report is never there without the rest.
        page="results/report.html",
        verdict="results/verdict.json",
        models=expand(
            "results/models/{method}.parquet", method=only_if(not plan.outcomes, plan.frozen())
        ),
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
        update("results/{folder,tables|figures|outcomes}/{file}"),
    localrule: True
