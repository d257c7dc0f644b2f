"""The rival explanations that a finding has to survive, as the terms of a regression.

A rival that was only found counts if it follows the outcome. Genes that merely echo a rival which
fails that test on all samples cannot pass the stricter one on held-out samples.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.explained import is_measurement, outcome_p, sharp_steps
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.dataset import Dataset, Technical
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import average_ranks
from farmpipe.core.text import joined
from farmpipe.core.within import indicators

_LEVEL = 0.05
_LEVEL_OF_LEVELS = 0.1
"""A test of many levels is weaker than one of the genes, which can tell which levels are alike."""
_SKEWED = 1.0
"""A skewness above this marks an amount, whose effect tends to follow its log."""
_SAMPLES_PER_BEND = 18
_MOST_BENDS = 3
"""More bends would cost power where events are few, and genes seldom follow finer shapes."""


class Hurdle(NamedTuple):
    rival: Technical
    terms: Floats
    """(q, n) NaN where a value is missing, and 0 in a cohort that lacks it."""
    smooth_terms: Floats
    """The terms without any steps. No outcome chose these, so they can be cross-validated."""
    is_measured: Mask
    """(n,) the samples of the cohorts that have it."""

    @property
    def row(self) -> str:
        """The reference row that shows what it can predict."""
        return _row(self.rival)


def hurdles_of(data: Dataset) -> list[Hurdle]:
    """Return the depth and the technical columns that count in these samples."""
    rivals = _rivals(data)
    covariates = flexible_covariates(data) if rivals else data.covariates
    hurdles = []
    trends: dict[str, Floats] = {}
    for rival in rivals:
        # Steps are chosen by the outcome, so they cannot show that the rival follows it.
        terms, is_measured = _terms_by_cohort(rival, data, with_steps=False)
        # Levels are tested beyond a trend that counts, which takes far fewer terms.
        given = np.vstack([covariates, trends.get(rival.name, covariates[:0])])
        if len(terms) and (rival.always_counts or _follows(rival, terms, given, data)):
            stepped, _ = _terms_by_cohort(rival, data, with_steps=True)
            hurdles.append(Hurdle(rival, stepped, terms, is_measured))
            trends[rival.name] = stepped
    return hurdles


def with_training_hurdles(data: Dataset, training: Dataset) -> Dataset:
    """Return a validation cohort in which each kind of rival that counted in training counts.

    The models may have learned that rival, and a small cohort can fail to show that it follows.
    """
    learned = {(hurdle.row, hurdle.rival.has_levels) for hurdle in hurdles_of(training)}
    rivals = (
        rival._replace(always_counts=True) if (_row(rival), rival.has_levels) in learned else rival
        for rival in _rivals(data)
    )
    return replace(data, technical=tuple(rivals))


def flexible_covariates(data: Dataset) -> Floats:
    """Return the coded covariates, and terms with which each number may be a code or a curve."""
    curves = (_beyond_a_line(values, data.outcome) for values in data.covariates)
    return np.vstack([data.covariates, *curves])


def with_rivals(data: Dataset) -> Dataset:
    """Return the samples with all that a test of genes must allow for among their covariates.

    Depth stays apart, since those tests are made both with it and without.
    """
    technical = [hurdle.terms for hurdle in hurdles_of(data) if hurdle.row == "technical"]
    return replace(data, covariates=np.vstack([flexible_covariates(data), *technical]))


def hurdle_names(hurdles: list[Hurdle]) -> dict[str, str]:
    """Return, for each row, the words for what it stands for."""
    return {
        row: joined({hurdle.rival.name: None for hurdle in hurdles if hurdle.row == row})
        for row in dict.fromkeys(hurdle.row for hurdle in hurdles)
    }


def hurdle_warnings(data: Dataset) -> Iterator[str]:
    """Say what makes a finding harder to reach than usual."""
    found = hurdle_names([each for each in hurdles_of(data) if not each.rival.always_counts])
    if "depth" in found:
        yield (
            "Sequencing depth follows the outcome. No normalisation removes all of its effect on "
            "genes of low expression, so the genes count only if they predict beyond depth."
        )
    if "technical" in found:
        yield (
            f"The outcome follows {found['technical']}, which the genes may reflect. "
            "They count only if they add to that, and even then may predict less well elsewhere."
        )
    known = np.count_nonzero(data.has_all_covariates())
    if known < len(data):
        yield (
            f"Whether the genes add to the covariates is tested on the {known:,} of {len(data):,} "
            "samples whose covariates are all known."
        )


def _rivals(data: Dataset) -> list[Technical]:
    if data.log_depth is None or any(rival.is_depth for rival in data.technical):
        return list(data.technical)
    return [Technical("sequencing depth", data.log_depth, is_depth=True), *data.technical]


def _row(rival: Technical) -> str:
    return "depth" if rival.is_depth else "technical"


def _terms_by_cohort(rival: Technical, data: Dataset, with_steps: bool) -> tuple[Floats, Mask]:
    """Give each cohort terms of its own, since dates and labels mean nothing across cohorts."""
    blocks, is_measured = [np.empty((0, len(data)))], np.zeros(len(data), dtype=bool)
    for rows in data.outcome.cohort_rows().values():
        values = rival.values[rows]
        if np.fmax.reduce(values) > np.fmin.reduce(values):
            if rival.has_levels:
                terms = indicators(values.astype(np.int64), len(rows))
            else:
                outcome = data.outcome.take(rows) if with_steps else None
                terms = np.vstack([values - np.nanmean(values), _beyond_a_line(values, outcome)])
            blocks.append(np.zeros((len(terms), len(data))))
            blocks[-1][:, rows], is_measured[rows] = terms, True
    return np.vstack(blocks), is_measured


def _follows(rival: Technical, terms: Floats, given: Floats, data: Dataset) -> bool:
    """Test the rival's terms together, and a number also as one trend in all cohorts."""
    groups = data.group_codes()
    if rival.has_levels:
        return outcome_p(terms, data.outcome, groups, given) <= _LEVEL_OF_LEVELS
    trend = np.zeros(len(data))
    for rows in data.outcome.cohort_rows().values():
        known = rows[~np.isnan(rival.values[rows])]
        trend[known] = average_ranks(rival.values[known]) / (len(known) + 1) - 0.5
    tests = (outcome_p(each, data.outcome, groups, given) for each in (terms, trend[None]))
    return min(tests) <= _LEVEL


def _beyond_a_line(values: Floats, outcome: Outcome | None) -> Floats:
    """Return the terms that turn a linear effect of these numbers into one of any shape.

    Few distinct values each get an indicator. Others get a parabola that may also bend at evenly
    spaced quantiles, in their logs if they are skewed amounts. Given the outcome, it may also jump
    where that does, as at a new lot of reagent or an age limit.
    """
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) < 3 or not is_measurement(values):
        return np.where(np.isnan(values), np.nan, values == distinct[2:, None])
    line, logs = values, []
    if distinct[0] >= 0 and np.mean((known - known.mean()) ** 3) > _SKEWED * known.std() ** 3:
        values = np.log(values + (distinct[1] if distinct[0] == 0 else 0))
        logs.append(values)
    scores = (values - np.nanmean(values)) / np.nanstd(values)
    bends = int(np.clip(len(known) // _SAMPLES_PER_BEND, 1, _MOST_BENDS))
    knots = np.unique(np.nanquantile(scores, np.arange(1, bends + 1) / (bends + 1)))
    inner = knots[(np.nanmin(scores) < knots) & (knots < np.nanmax(scores))]
    terms = np.vstack([*logs, scores**2, np.maximum(scores - inner[:, None], 0)])
    if outcome is not None:
        terms = np.vstack([terms, sharp_steps(line, np.vstack([line, terms]), outcome)])
    return terms[: len(distinct) - 2]
