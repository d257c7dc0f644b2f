from pathlib import Path

from farmpipe.readers.digests import files_of, located
from farmpipe.runner.input_sizes import matrices_of
from farmpipe.runner.plan import REFERENCE_JOB, any_of, dump
from farmpipe.runner.resources import Reading, memory, runtime, workers
from farmpipe.runner.snakefile import deletions_marker, is_hosted_by, plan_study, records_marker
from farmpipe.runner.warm import has_warm_process

is_hosted = is_hosted_by(workflow.basedir)
# The config is read and validated here, as `configfile:` would turn the id 010 into 8.
plan = plan_study(config, is_hosted)

STANDARDIZED = "results/intermediate/standardized/{scaling}.parquet"
MODEL = "results/intermediate/models/{method}.parquet"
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
    """Return the inputs for paths of the config, whose digests and not timestamps decide a rerun.

    A host workflow's rules may make these files or folders, so there a newer one reruns too.
    """
    if is_hosted:
        files = [file for path in paths for file in made_by_host(path)]
    else:
        files = [file for path in paths if path in plan.digests for file in files_of(path)]
    names = [str(file) for file in files if "{" not in str(file)]  # That would be a wildcard.
    return [local(name) if is_hosted else ancient(name) for name in names]


def made_by_host(path):
    """Return what a host could make of a path: the file or folder, or a pattern's files."""
    return [located(path)] if located(path).is_dir() else files_of(path)


def planned(paths):
    """Return the fields of `PlannedFiles`. A host's rules may yet write any of the files."""
    return {"digests": plan.digests_of(paths), "made": only_if(is_hosted, paths)}


def only_if(wanted, path):
    return path if wanted else []


def standardized_for(job):
    return STANDARDIZED.format(scaling=plan.scaling(job))


def lists_for(job):
    """Return the file of the genes that the user listed for a job, if any."""
    if job in plan.listing:
        return SIGNATURE.format(method=job)
    return only_if(plan.needs_lists(job), GENE_LISTS)


def threads_for(splits):
    """Share the cores only in a local `farmpipe run`, which is the one with a warm process."""
    return workers(splits, workflow.cores, plan.values) if has_warm_process() else 1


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
