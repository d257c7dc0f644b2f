"""Read a study's files once, and store the cohorts of each of its outcomes."""

import hashlib
import shutil
from pathlib import Path

from farmpipe.cohorts.outcome_cohorts import OutcomeCohorts, OutcomeStudy, refuse_without_any
from farmpipe.config.outcomes import SeveralOutcomes, Target
from farmpipe.core.arrays import Map
from farmpipe.core.errors import TooFewError
from farmpipe.evaluation.subgroups import subgroups_of
from farmpipe.evaluation.testability import check_testable
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import cohort_digest, write_cohort
from farmpipe.storage.outcome_list import ListedOutcome, write_outcomes
from farmpipe.storage.parquet import write_table
from farmpipe.storage.published import publication_time


def load_outcomes(
    *,
    folder: Path,
    study: SeveralOutcomes,
    analysis: str = "",
    planned: PlannedFiles = UNPLANNED,
    apply: Map = map,
) -> None:
    """Write each outcome's cohorts to the folder, with the list of the outcomes."""

    def store(target: Target) -> ListedOutcome:
        try:
            loaded = cohorts.load(target)
            check_testable(loaded.training[0].data, loaded.config)
        except TooFewError as error:
            return ListedOutcome(target, str(error), {})
        return _store(folder, target, loaded)

    with unchanged(planned):
        cohorts = OutcomeCohorts(study)
        first, *others = cohorts.targets
        # The first outcome reads the validation cohorts' files, which the workers then inherit.
        listed = [store(first), *apply(store, others)]
    reasons = {each.target.name: each.reason for each in listed if each.reason}
    refuse_without_any(reasons, cohorts.targets)
    _discard_unpublished(folder.with_name("outcomes"), publication_time(folder.parents[1]))
    write_outcomes(folder, listed, analysis)


def _discard_unpublished(work: Path, published: float) -> None:
    """Remove what a run made for an analysis that it never finished.

    If the run was killed, Snakemake has no record of the params of its last jobs. After this
    checkpoint it would take their outputs for those of the new analysis.
    """
    for outcome in work.glob("*"):
        files = [path for path in outcome.rglob("*") if path.is_file()]
        if unpublished := [file for file in files if file.stat().st_mtime > published]:
            for file in unpublished:
                file.unlink()
            shutil.rmtree(outcome / "published", ignore_errors=True)


def _store(folder: Path, target: Target, loaded: OutcomeStudy) -> ListedOutcome:
    cohort, clinical = loaded.training
    levels = subgroups_of(loaded.config.subgroup_columns, clinical, cohort)
    members = [
        (name, level, rows.tolist()) for name in levels for level, rows in levels[name].items()
    ]
    listed = ListedOutcome(
        target,
        reason="",
        left_out=loaded.left_out,
        cohort=cohort_digest(cohort, with_remarks=False),
        remarks=hashlib.sha256(repr([cohort.warnings, members]).encode()).hexdigest(),
        validation={name: cohort_digest(each) for name, (each, _) in loaded.validation.items()},
    )
    for name, (each, table) in [(None, loaded.training), *loaded.validation.items()]:
        write_cohort(folder / listed.cohort_file(name), each)
        write_table(folder / listed.clinical_file(name), table)
    return listed
