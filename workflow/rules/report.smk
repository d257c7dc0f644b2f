rule report:
    input:
        cohort=rules.load.output.cohort,
        clinical=rules.load.output.clinical,
        annotation=rules.aggregate.input.annotation,
        factors=rules.estimate_factors.output.factors,
        association=rules.associate.output.association,
        fits=expand(FIT, method=plan.rows),
        evaluation=rules.aggregate.output.evaluation,
        validations=expand(rules.validate.output.evaluation, name=plan.validation_files),
    output:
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
        stage="report:report",
        provenance=plan.provenance(),
        code=plan.report_code,
    script:
        "../scripts/run_stage.py"


rule tidy:
    input:
        current=[
            *rules.load.output,
            *rules.associate.output,
            *rules.aggregate.output,
            *expand(rules.publish_model.output, method=plan.rows),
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
        stage="tidy:tidy",
        code=plan.code,
    script:
        "../scripts/run_stage.py"
