rule report:
    """Draw the verdict, and write the report with its figures."""
    input:
        cohort=rules.load.output.cohort,
        clinical=rules.load.output.clinical,
        annotation=rules.aggregate.input.annotation,
        factors=rules.estimate_factors.output.factors,
        association=rules.associate.output.association,
        fits=expand(FIT, method=plan.names()),
        evaluation=rules.aggregate.output.evaluation,
        validations=expand(rules.validate.output.evaluation, name=plan.validation_files),
    output:
        verdict="results/verdict.json",
        page="results/report.html",
        figures=directory("results/figures"),
    log:
        "logs/report.log",
    priority: 1
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        provenance=dump(plan.provenance()),
        code=plan.code["report"],
    script:
        "../scripts/report.py"


rule tidy:
    """Remove the results that the config no longer asks for."""
    input:
        current=[
            *rules.load.output,
            *rules.associate.output,
            *rules.aggregate.output,
            *expand(rules.publish_model.output, method=plan.frozen()),
            *expand(rules.validate.output, name=plan.validation_files),
        ],
    output:
        contents="results/intermediate/contents.txt",
    log:
        "logs/tidy.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    params:
        code=plan.code["tidy"],
    script:
        "../scripts/tidy.py"
