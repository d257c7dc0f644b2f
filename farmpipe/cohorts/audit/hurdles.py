"""The rival explanations that a finding has to survive, as the terms of a regression.

A rival that was only found counts if it follows the outcome. Genes that merely echo a rival which
fails that test on all samples cannot pass the stricter one on held-out samples.
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.dataset import Dataset, Technical
from farmpipe.core.explained import is_measurement, outcome_p
from farmpipe.core.rows import average_ranks
from farmpipe.core.text import joined
from farmpipe.core.within import indicators

_DEPTH = "sequencing depth"
_LEVEL = 0.05
_SAMPLES_PER_BEND = 13
_MOST_BENDS = 4
"""More would cost power where events are few, and genes seldom follow finer shapes."""


class Hurdle(NamedTuple):
    rival: Technical
    terms: Floats
    """(q, n) NaN where a value is missing, and 0 in a cohort that lacks it."""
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
        terms, is_measured = _terms_by_cohort(rival, data)
        # Levels are tested beyond the column's trend, which takes far fewer terms.
        given = np.vstack([covariates, trends.get(rival.name, covariates[:0])])
        if len(terms) and (rival.always_counts or _follows(rival, terms, given, data)):
            hurdles.append(Hurdle(rival, terms, is_measured))
        trends[rival.name] = terms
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
    return np.vstack([data.covariates, *map(_beyond_a_line, data.covariates)])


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
    if data.log_depth is None or any(rival.name == _DEPTH for rival in data.technical):
        return list(data.technical)
    return [Technical(_DEPTH, data.log_depth), *data.technical]


def _row(rival: Technical) -> str:
    return "depth" if rival.name == _DEPTH else "technical"


def _terms_by_cohort(rival: Technical, data: Dataset) -> tuple[Floats, Mask]:
    """Give each cohort terms of its own, since dates and labels mean nothing across cohorts."""
    blocks, is_measured = [np.empty((0, len(data)))], np.zeros(len(data), dtype=bool)
    for rows in data.outcome.cohort_rows().values():
        values = rival.values[rows]
        if np.fmax.reduce(values) > np.fmin.reduce(values):
            if rival.has_levels:
                terms = indicators(values.astype(np.int64), len(rows))
            else:
                terms = np.vstack([values - np.nanmean(values), _beyond_a_line(values)])
            blocks.append(np.zeros((len(terms), len(data))))
            blocks[-1][:, rows], is_measured[rows] = terms, True
    return np.vstack(blocks), is_measured


def _follows(rival: Technical, terms: Floats, given: Floats, data: Dataset) -> bool:
    """Test the rival's terms together, and a number also as one trend in all cohorts."""
    candidates = [terms]
    if not rival.has_levels:
        candidates.append(np.empty((1, len(data))))
        for rows in data.outcome.cohort_rows().values():
            candidates[1][0, rows] = np.nan_to_num(_normal_scores(rival.values[rows]))
    groups = data.group_codes()
    return any(outcome_p(tested, data.outcome, groups, given) <= _LEVEL for tested in candidates)


def _beyond_a_line(values: Floats) -> Floats:
    """Return the terms that turn a linear effect of these numbers into one of any shape.

    Few distinct values each get an indicator. Others get their normal scores, which follow a skewed
    number's log, and a line in those that may bend at evenly spaced quantiles.
    """
    is_known = ~np.isnan(values)
    if is_measurement(values):
        scores = _normal_scores(values)
        bends = int(np.clip(is_known.sum() // _SAMPLES_PER_BEND, 1, _MOST_BENDS))
        knots = np.unique(np.nanquantile(scores, np.arange(1, bends + 1) / (bends + 1)))
        inner = knots[(np.nanmin(scores) < knots) & (knots < np.nanmax(scores))]
        terms = np.vstack([scores, np.maximum(scores - inner[:, None], 0)])
    else:
        terms = 1.0 * (values == np.unique(values[is_known])[2:, None])
    most = max(len(np.unique(values[is_known])) - 2, 0)
    return np.where(is_known, terms[:most], np.nan)


def _normal_scores(values: Floats) -> Floats:
    scores, is_known = np.full(len(values), np.nan), ~np.isnan(values)
    shares = average_ranks(values[is_known]) / (is_known.sum() + 1)
    scores[is_known] = list(map(NormalDist().inv_cdf, shares))
    return scores
