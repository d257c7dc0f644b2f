"""Whether a cohort has enough patients that can be compared, to test a model."""

import numpy as np

from farmpipe.cohorts.audit.hurdles import hurdle_warnings
from farmpipe.config.root import Config
from farmpipe.core.arrays import Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset, check_enough_to_fit
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.core.text import joined
from farmpipe.evaluation.cutoffs import cutoff_warnings
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.methods.study_rows import StudyRows

_LEAST_COMPARABLE_SHARE = 0.5
"""Of the rarest kind of sample. With less left to compare within batches, the reader is told."""


def check_testable(data: Dataset, config: Config) -> None:
    """Raise the `TooFewError` that fitting or splitting these samples would."""
    check_enough_to_fit(data)
    if config.evaluation.splits:
        RandomSplits(data, config.splitting, config.evaluation.splits)


def design_warnings(cohort: Cohort, config: Config) -> list[str]:
    """Return the cohort's warnings, and what a run would say of its design and of the cut-off."""
    warnings = cohort.warnings + batch_warnings(cohort)
    if config.evaluation.splits:
        warnings += hurdle_warnings(cohort.data)
        if obstacle := study_obstacle(cohort):
            warnings.append(f"There can be no finding. {obstacle}")
        warnings += left_out_warnings(cohort)
    else:
        warnings += filter(None, [batch_obstacle(cohort)])
    return warnings + cutoff_warnings(config.decision, cohort.data)


def too_few_to_tell(data: Dataset) -> str:
    """Say what these samples lack for a test, or nothing if they are enough."""
    rows = np.flatnonzero(data.has_all_covariates())
    rarest, count = data.outcome.take(rows).rarest(data.group_codes()[rows])
    if count >= FEWEST_TO_TELL:
        if _is_confounded(data, rows):
            return "Its outcome cannot be told from its batch."
        return ""
    known = " whose covariates are known" if len(rows) < len(data) else ""
    if data.outcome.scored_classes:
        return (
            f"A test takes two classes, each with {FEWEST_TO_TELL} independent samples{known}, "
            f"and its second largest has {count}."
        )
    return f"A test takes {FEWEST_TO_TELL} independent {rarest}{known}, and it has {count}."


def study_obstacle(cohort: Cohort) -> str:
    """Say why a training cohort can give no finding, whatever its genes, or else nothing."""
    if confounded := batch_obstacle(cohort):
        return confounded
    if not cohort.cohort_names:
        return ""
    tests = [split.test for split in cohort_splits(cohort.data).values()]
    if sum(_comparable(cohort.data, rows)[0] for rows in tests) >= FEWEST_TO_TELL:
        return ""
    return (
        "Too few samples can be predicted from the other cohorts. That takes two cohorts of "
        "different patients, with outcomes that differ within each."
    )


def batch_obstacle(cohort: Cohort) -> str:
    """Say that the outcome follows the batch so closely that nothing can be found, if it does."""
    if not _is_confounded(cohort.data, np.arange(len(cohort.data))):
        return ""
    batch = batch_word(cohort)
    text = (
        f"The outcome cannot be told from the {batch}: hardly any two samples of one {batch} "
        "differ in it, so a gene that predicts it may only mark where a sample was measured."
    )
    if cohort.cohort_names:
        return f"{text} Each cohort needs samples with different outcomes."
    return f"{text} If {cohort.batch_column} is biology and not technique, set batch: none."


def batch_warnings(cohort: Cohort) -> list[str]:
    """Warn where the batches take up most of what the samples could show."""
    data = cohort.data
    if data.outcome.batches is None or batch_obstacle(cohort):
        return []
    rows, batch = np.arange(len(data)), batch_word(cohort)
    if data.outcome.scored_classes:
        classes = zip(data.outcome.scored_classes, data.by_target(), strict=True)
        if apart := [name for name, target in classes if _is_confounded(target, rows)]:
            return [
                f"Hardly any sample of {joined(apart)} shares a {batch} with another class, so "
                f"genes cannot be learned for it. Its calls in testing rest on the {batch}, and "
                "will not hold in new samples."
            ]
    compared, everyone = _comparable(data, rows)
    if compared >= _LEAST_COMPARABLE_SHARE * everyone:
        return []
    return [
        f"The outcome largely follows the {batch}. Only samples of one {batch} are compared, which "
        f"leaves the evidence of {compared:,} in place of {everyone:,}, so the intervals are wide."
    ]


def left_out_warnings(cohort: Cohort) -> list[str]:
    """Name the cohorts that cannot be left out, unless none can."""
    left_out = cohort_splits(cohort.data)
    names = [name for code, name in enumerate(cohort.cohort_names) if code not in left_out]
    if not names or not left_out:
        return []
    return [
        f"There is no left-out result for {joined(names)}: its outcomes do not differ, or the "
        "other cohorts have too few patients of their own to learn from."
    ]


def idle_comparison(config: Config, rows: StudyRows) -> str:
    """Say that rows of `compare` have no samples to be judged on, if so."""
    if len(rows.compared) == len(rows.fixed) or config.evaluation.splits or config.validation:
        return ""
    return (
        "The entries of compare that learn their weights are not compared, since "
        "evaluation.splits is 0 and there is no validation cohort."
    )


def _is_confounded(data: Dataset, rows: Indices) -> bool:
    if data.outcome.batches is None:
        return False
    compared, everyone = _comparable(data, rows)
    return compared < min(FEWEST_TO_TELL, everyone)


def _comparable(data: Dataset, rows: Indices) -> tuple[int, int]:
    """Count the rarest kind of sample: those that their batch can compare, and all of them."""
    outcome, groups = data.outcome.take(rows), data.group_codes()[rows]
    return outcome.comparable(groups)[1], outcome.rarest(groups).number


def batch_word(cohort: Cohort) -> str:
    """Call the batches cohorts where that is all they are."""
    if not cohort.cohort_names:
        return "batch"
    return "cohort" if len(cohort.batch_names) <= len(cohort.cohort_names) else "batch"
