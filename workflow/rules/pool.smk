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
        settings=lambda wildcards: dump(plan.typed.member_settings(wildcards.name)),
        digests=lambda wildcards: plan.digests_of(plan.member_files[wildcards.name]),
        made=lambda wildcards: made_by_host(plan.member_files[wildcards.name]),
        code=plan.code["load_member"],
    script:
        "../scripts/load_member.py"


rule load:
    """Pool the training cohorts, on the genes that all of them have."""
    input:
        cohorts=expand(rules.load_member.output.cohort, name=plan.member_files),
        tables=expand(rules.load_member.output.clinical, name=plan.member_files),
    output:
        cohort=f"results/intermediate/cohort-{plan.cohort_name}.parquet",
        clinical=f"results/intermediate/clinical-{plan.cohort_name}.parquet",
    log:
        "logs/load.log",
    conda:
        "../envs/environment.yaml"
    resources:
        mem_mb=memory,
        runtime=runtime,
    params:
        settings=dump(plan.typed.pool_settings()),
        code=plan.code["pool"],
    script:
        "../scripts/pool.py"
