checkpoint load_outcomes:
    """Read the user's files once, and store the cohorts of each outcome."""
    input:
        files=lambda _: user_files(plan.typed.cohort_files()),
        records=local(records_marker()),
    output:
        folder=directory(COHORTS),
    log:
        "logs/load_outcomes.log",
    conda:
        "../envs/environment.yaml"
    threads: threads_for(plan.expected_outcomes, side_by_side=1)
    resources:
        mem_mb=reading_outcomes.memory,
        runtime=reading_outcomes.runtime,
    params:
        stage=plan.stage("load_outcomes.load_outcomes"),
        study={"values": plan.outcomes},
        planned=lambda _: planned(plan.typed.cohort_files()),
        analysis=plan.analysis,
    script:
        "../scripts/run_stage.py"


outcomes = OutcomePlans(plan, rules.load_outcomes.output.folder)


rule correct:
    """Correct each outcome's p-value for the number of outcomes."""
    input:
        evaluations=lambda _: expand(EVALUATION, outcome=outcomes.analysed),
    output:
        corrected=CORRECTED,
    log:
        "logs/correct.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    params:
        stage=plan.stage("correct.correct"),
    script:
        "../scripts/run_stage.py"


rule overview:
    """Rank the outcomes, and find the genes that recur."""
    input:
        cohorts=COHORTS,
        evaluations=lambda _: expand(EVALUATION, outcome=outcomes.analysed),
        reports=lambda _: expand(published_by("report"), outcome=outcomes.analysed),
    output:
        published=directory(OVERVIEW),
    log:
        "logs/overview.log",
    localrule: True
    conda:
        "../envs/environment.yaml"
    params:
        stage=plan.stage("overview.overview"),
        study={"values": plan.outcomes},
        provenance=dump(plan.provenance()),
    script:
        "../scripts/run_stage.py"
