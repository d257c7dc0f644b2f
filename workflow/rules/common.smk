from farmpipe.readers.digests import files_of, located
from farmpipe.runner.guard import records_marker
from farmpipe.runner.input_sizes import matrices_of
from farmpipe.runner.plan import REFERENCE_JOB, any_of, dump
from farmpipe.runner.resources import Reading, memory, runtime, workers
from farmpipe.runner.hooks import guard_study, plan_study
from farmpipe.runner.snakemake_api.executors import adapt_cluster_executors
from farmpipe.runner.snakemake_api.workflow import has_rule_for, local_cores, runs_as_module

# Every `script:` of these rules calls this function.
from farmpipe.runner.snakemake_api.workflow import script

# The config is read and validated here, as `configfile:` would turn the id 010 into 8.
plan = plan_study(workflow, config)
is_module = runs_as_module(workflow)
guard_study(workflow, plan)
adapt_cluster_executors(workflow)

STANDARDIZED = "results/intermediate/standardized/{scaling}.parquet"
MODEL = "results/intermediate/models/{method}.parquet"
ANNOTATED_MODEL = "results/intermediate/annotated/models/{method}.parquet"
MODEL_WITH_CUTOFF = "results/intermediate/with_cutoff/models/{method}.parquet"
FROZEN_MODEL = MODEL_WITH_CUTOFF if plan.typed.decision else MODEL
GENE_LISTS = "results/intermediate/gene_lists.json"
FIT = "results/intermediate/fits/{method}.parquet"
SIGNATURE = "results/intermediate/signatures/{method}.json"
VALIDATION_COHORT = "results/intermediate/validation/{name}/cohort.parquet"
REFITTED = "results/intermediate/validation/{name}/refitted/{method}.parquet"
BATCH = "results/intermediate/splits/{job}/{start}-{stop}.parquet"

matrices = matrices_of(plan.typed)
reading_training = Reading(lambda _: plan.files, matrices)
reading_member = Reading(lambda wildcards: plan.member_files[wildcards.name], matrices)
reading_annotation = Reading(lambda _: plan.annotation_files, ())
reading_validation = Reading(lambda wildcards: plan.validation_files[wildcards.name], matrices)


wildcard_constraints:
    method=any_of(plan.names()),
    job=any_of(plan.jobs),
    scaling="plain|robust",
    start=r"\d+",
    stop=r"\d+",
    name=r"[\w.-]+",


def user_files(paths):
    """Their digests in params decide a rerun, and not their timestamps.

    A module's files may be made by other rules, so there a newer file reruns too.
    """
    made = made_by_host(paths)
    files = [
        str(file)
        for path in paths
        if is_module or path in plan.digests
        for file in ([located(path)] if path in made else files_of(path))
    ]
    files = [file for file in files if "{" not in file]  # Snakemake would see a wildcard.
    return [local(file) if is_module else ancient(file) for file in files]


def made_by_host(paths):
    """Return the files that a workflow around this module has a rule for."""
    return [path for path in paths if is_module and has_rule_for(workflow, located(path))]


def only_if(wanted, path):
    return path if wanted else []


def tables_among(paths):
    return [path for path in paths if "results/intermediate/tables/" in path]


def published(path):
    """Return where a result's copy goes, without a module's prefix, which Snakemake adds."""
    _, _, name = path.rpartition("results/intermediate/")
    name = name.removeprefix("annotated/").removeprefix("with_cutoff/")
    return f"results/{name}"


def standardized_for(job):
    return STANDARDIZED.format(scaling=plan.scaling(job))


def lists_for(job):
    """Return the file of the genes that the user listed for a job, if any."""
    if job in plan.listing:
        return SIGNATURE.format(method=job)
    return only_if(plan.needs_lists(job), GENE_LISTS)


def threads_for(splits):
    return workers(splits, local_cores(workflow), plan.values)


def batch_length(wildcards):
    return int(wildcards.stop) - int(wildcards.start)


def batch_runtime(wildcards, input, attempt):
    fits = batch_length(wildcards) * plan.cost(wildcards.job)
    return runtime(wildcards, input, attempt, fits)


def left_out_runtime(wildcards, input, attempt):
    fits = len(plan.typed.cohort_names) * plan.cost(wildcards.job)
    return runtime(wildcards, input, attempt, fits)


def random_runtime(wildcards, input, attempt):
    return runtime(wildcards, input, attempt, plan.typed.evaluation.splits)
