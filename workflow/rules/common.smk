from pathlib import Path
from types import SimpleNamespace

from farmpipe.storage.outcome_list import ListedOutcome
from farmpipe.methods.references import CLINICAL
from farmpipe.runner.outcomes import OutcomePlans
from farmpipe.readers.digests import files_of, located
from farmpipe.runner.input_sizes import matrices_of
from farmpipe.runner.plan import REFERENCE_JOB, any_of, dump
from farmpipe.runner.resources import Reading, memory, runtime, workers
from farmpipe.runner.snakefile import deletions_marker, is_hosted_by, plan_study, records_marker
from farmpipe.runner.warm import has_warm_process

is_hosted = is_hosted_by(workflow.basedir)
# The config is read and validated here, as `configfile:` would turn the id 010 into 8.
plan = plan_study(config, is_hosted)

# With several outcomes, each rule of the analysis has the wildcard `outcome`.
OF_OUTCOME = ("outcomes", "{outcome}") if plan.outcomes else ()


def in_work(name):
    return str(Path("results/intermediate", *OF_OUTCOME, name))


def log_of(job):
    return str(Path("logs", *OF_OUTCOME, f"{job}.log"))


# A cluster gets the small jobs of an outcome as one, with as many at a time as `slots` allows.
GROUP, REPORTS = ("outcome", "reports") if plan.is_grouped else (None, None)

COHORT = f"results/intermediate/cohort-{plan.cohort_name}.parquet"
CLINICAL_TABLE = f"results/intermediate/clinical-{plan.cohort_name}.parquet"
COHORTS = "results/intermediate/cohorts"
CORRECTED = "results/intermediate/corrected.json"
OVERVIEW = "results/intermediate/published/overview"

ANNOTATION = in_work("annotation.parquet")
GENE_LISTS = in_work("gene_lists.json")
SIGNATURE = in_work("signatures/{method}.json")
STANDARDIZED = in_work("standardized/{scaling}.parquet")
FACTORS = in_work("factors.parquet")
ASSOCIATION = in_work("association.parquet")
EVIDENCE = in_work("evidence.parquet")
GENE_SETS = in_work("gene_sets.parquet")
FIT = in_work("fits/{method}.parquet")
MODEL = in_work("models/{method}.parquet")
MODEL_WITH_CUTOFF = in_work("with_cutoff/models/{method}.parquet")
BATCH = in_work("splits/{job}/{start}-{stop}.parquet")
LEFT_OUT = in_work("left_out/{job}.parquet")
RANDOM_GENES = in_work("random_genes.parquet")
EVALUATION = in_work("evaluation.parquet")
VALIDATION_COHORT = in_work("validation/{name}/cohort.parquet")
VALIDATION_TABLE = in_work("validation/{name}/clinical.parquet")
REFITTED = in_work("validation/{name}/refitted/{method}.parquet")
VALIDATED = in_work("validation/{name}/evaluation.parquet")

ALWAYS_FITTED = [name for name in plan.frozen(REFERENCE_JOB) if name != CLINICAL.name]
"""The reference rows that every outcome has, with or without covariates."""

matrices = matrices_of(plan.typed)
reading_training = Reading(lambda _: plan.files, matrices)
reading_member = Reading(lambda wildcards: plan.member_files[wildcards.name], matrices)
reading_annotation = Reading(lambda wildcards: plan_of(wildcards).annotation_files, ())
reading_validation = Reading(lambda wildcards: plan.validation_files[wildcards.name], matrices)
reading_outcomes = Reading(lambda _: plan.typed.cohort_files(), matrices, plan.expected_outcomes)


resource_scopes:
    slots="local",


wildcard_constraints:
    method=any_of([*(method.name for method in plan.methods), CLINICAL.name]),
    outcome=r"[\w.-]+",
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


def filled(pattern, **values):
    """Fill in some of a path's wildcards, and leave the others."""
    for name, value in values.items():
        pattern = pattern.replace(f"{{{name}}}", str(value))
    return pattern


def each(pattern, **values):
    return expand(pattern, allow_missing=True, **values)


def plan_of(wildcards):
    """Return the plan of a job's outcome."""
    return outcomes.plan(wildcards.outcome) if plan.outcomes else plan


def loaded(wildcards, only, file_of, validation=None):
    """Return a file that loading made: the `only` one, or that of the job's outcome.

    An outcome's is written anew with every change of the config, so its name decides a rerun.
    """
    if not plan.outcomes:
        return filled(only, name=validation)
    return ancient(f"{COHORTS}/{file_of(outcomes.analysed[wildcards.outcome], validation)}")


def cohort_file(wildcards):
    return loaded(wildcards, COHORT, ListedOutcome.cohort_file)


def cohort_input(wildcards):
    """An outcome's cohort is no rule's output, so its jobs also wait for the folder that has it."""
    return {"cohort": cohort_file(wildcards), "loaded": only_if(plan.outcomes, ancient(COHORTS))}


def clinical_file(wildcards):
    return loaded(wildcards, CLINICAL_TABLE, ListedOutcome.clinical_file)


def validation_file(wildcards):
    return loaded(wildcards, VALIDATION_COHORT, ListedOutcome.cohort_file, wildcards.name)


def validation_tables(wildcards):
    names = plan_of(wildcards).validation_files
    return [
        loaded(wildcards, VALIDATION_TABLE, ListedOutcome.clinical_file, name) for name in names
    ]


def remarks_digest(wildcards):
    return outcomes.analysed[wildcards.outcome].remarks if plan.outcomes else ""


def annotation_file(wildcards):
    return only_if(plan_of(wildcards).annotation_files, ANNOTATION)


def frozen_models(wildcards):
    study = plan_of(wildcards)
    return each(MODEL_WITH_CUTOFF if study.typed.decision else MODEL, method=study.frozen())


def batch_files(wildcards):
    return [filled(BATCH, **batch) for batch in plan_of(wildcards).batches()]


def left_out_files(wildcards):
    return each(LEFT_OUT, job=only_if(plan_of(wildcards).leaves_cohorts_out, plan.jobs))


def standardized_for(job):
    return filled(STANDARDIZED, scaling=plan.scaling(job))


def lists_for(job):
    """Return the file of the genes that the user listed for a job, if any."""
    if job in plan.listing:
        return filled(SIGNATURE, method=job)
    return only_if(plan.needs_lists(job), GENE_LISTS)


def threads_for(splits, side_by_side=2):
    """Share the cores only in a local `farmpipe run`, which is the one with a warm process."""
    return workers(splits, workflow.cores, plan.values, side_by_side) if has_warm_process() else 1


def batch_length(wildcards):
    return int(wildcards.stop) - int(wildcards.start)


def batch_runtime(wildcards, input, attempt):
    fits = batch_length(wildcards) * plan_of(wildcards).cost(wildcards.job)
    return runtime(wildcards, input, attempt, fits)


def left_out_runtime(wildcards, input, attempt):
    fits = len(plan_of(wildcards).typed.cohort_names) * plan_of(wildcards).cost(wildcards.job)
    return runtime(wildcards, input, attempt, fits)


def random_runtime(wildcards, input, attempt):
    return runtime(wildcards, input, attempt, plan.typed.evaluation.splits)


def published_by(rule):
    return in_work(f"published/{rule}")


def published_folders(wildcards):
    names = [
        "report",
        "aggregate",
        "associate",
        *only_if(plan.gene_set_files, ["relate_gene_sets"]),
    ]
    names += [f"validate/{name}" for name in plan_of(wildcards).validation_files]
    return list(map(published_by, names))


def intermediate_files(wildcards):
    """List every file that the jobs of one outcome write."""
    study = plan_of(wildcards)
    names, frozen = list(study.validation_files), study.frozen()
    return flatten(
        [
            *(FACTORS, ASSOCIATION, EVIDENCE, EVALUATION, annotation_file(wildcards)),
            *(batch_files(wildcards), left_out_files(wildcards), frozen_models(wildcards)),
            *map(standardized_for, plan.jobs),
            *map(lists_for, plan.jobs),
            only_if(plan.gene_set_files, GENE_SETS),
            only_if(plan.evaluates, RANDOM_GENES),
            each([FIT, MODEL], method=frozen),
            each(REFITTED, name=names, method=plan.compared),
            each(VALIDATED, name=names),
            each([VALIDATION_COHORT, VALIDATION_TABLE], name=only_if(not plan.outcomes, names)),
        ]
    )


def of_each_outcome(files_of_one):
    """Return the files of all outcomes, for which Snakemake first has them loaded."""
    if not plan.outcomes:
        return list(files_of_one(None))
    # Snakemake looks for half-finished jobs only among those that it knows before a checkpoint.
    if not outcomes.are_known(files_may_change=is_hosted):
        checkpoints.load_outcomes.get()
    return [
        filled(path, outcome=outcome)
        for outcome in outcomes.analysed
        for path in files_of_one(SimpleNamespace(outcome=outcome))
    ]


def results_folder(output):
    """Return the study's `results` from any rule's output, which has a module's prefix."""
    return Path(output.rpartition("/intermediate/")[0])
