rule load_member:
    """Read one of several training cohorts from the user's files."""
    input:
        files=lambda wildcards: user_files(plan.member_files[wildcards.name]),
        records=local(records_marker()),
    output:
        cohort="results/intermediate/members/{name}/cohort.parquet",
        clinical="results/intermediate/members/{name}/clinical.parquet",
    log:
        "logs/load_member/{name}.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=reading_member.memory,
        runtime=reading_member.runtime,
    params:
        stage=plan.stage("load.load_member"),
        settings=lambda wildcards: dump(plan.typed.member_settings(wildcards.name)),
        planned=lambda wildcards: planned(plan.member_files[wildcards.name]),
    script:
        "../scripts/run_stage.py"


rule load:
    """Pool the training cohorts, on the genes that all of them have."""
    input:
        cohorts=expand(rules.load_member.output.cohort, name=plan.member_files),
        tables=expand(rules.load_member.output.clinical, name=plan.member_files),
    output:
        cohort=COHORT,
        clinical=CLINICAL_TABLE,
    log:
        "logs/load.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        stage=plan.stage("load.pool"),
        settings=dump(plan.typed.pool_settings()),
    script:
        "../scripts/run_stage.py"
