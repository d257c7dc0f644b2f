"""How well each cohort is ranked: by models of the other cohorts, or by fixed scores."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.text import joined
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval, metric_columns
from farmpipe.evaluation.measures.metrics import METRICS, SampleSize, measure_ranking
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.random_sets import measure_sets, share_as_good
from farmpipe.evaluation.measures.resampling import RESAMPLES, Bootstrap, Resampling
from farmpipe.evaluation.origins.rival_rows import rival_rows, with_rival_rows, within_cohort
from farmpipe.methods.base import Method
from farmpipe.methods.references import BASELINE, RANDOM_GENES, RIVALS, Rival
from farmpipe.storage.tables import Basis


class CohortScores(NamedTuple):
    """Scores of whole cohorts. The `split` of a prediction is its cohort's code."""

    basis: Basis
    methods: Sequence[Method]
    predictions: Mapping[str, Predictions]
    random: Mapping[int, list[Floats]]
    """By cohort: the scores of each random set, if there are any."""
    size: Callable[[str, int], float]
    """Counts the genes of a method, or of a random set, in a cohort."""
    metrics: Sequence[str]
    pooling: Resampling


class ByCohort:
    """Each cohort's metrics with their bootstrap, and their weighted means."""

    def __init__(self, cohort: Cohort, scores: CohortScores, seed: int) -> None:
        self._cohort, self._given, self._seed = cohort, scores, seed
        self._metrics, self._members = scores.metrics, cohort.data.outcome.cohort_rows()
        baseline = scores.predictions.get(BASELINE.name)
        self._codes: list[int] = np.unique(baseline.split).tolist() if baseline else []
        self._scores = {
            name: {code: scored.score[scored.split == code] for code in self._codes}
            for name, scored in scores.predictions.items()
        }
        """By method and cohort. A rival has none in a cohort that lacks it."""
        self._methods = with_rival_rows(scores.methods, self._add_rivals())
        self._each_set: dict[int, Floats] = {}
        """By cohort: the deciding metric of every random set."""
        self._names = [method.name for method in self._methods]
        self._names += [RANDOM_GENES] if scores.random else []
        self._each = self._compared(np.ones(len(cohort.data), dtype=bool), self._names)
        self._pooled = self._pool(self._each.values(), self._names)

    def held_out(self, obstacle: str = "") -> HeldOut:
        """Return the scores for the judge. Its metrics are weighted means over the cohorts."""
        is_fixed = self._given.basis == "all samples"
        return HeldOut(
            self._cohort,
            self._given.basis,
            self._methods,
            self._given.predictions if self._each else {},
            self._pooled,
            lambda samples, names: self._pool(self._compared(samples, names).values(), names),
            self._random_share,
            obstacle,
            self._seed if is_fixed else None,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the metrics in each cohort, and their means."""
        by_cohort, across = [], []
        for name in self._names:
            each = {code: found.summarise(name) for code, found in self._each.items()}
            by_cohort += [self._row(name, code, each.get(code)) for code in self._members]
            spread = between_cohort_sd([metrics[self._metrics[0]] for metrics in each.values()])
            means = metric_columns(self._pooled.summarise(name))
            across.append({"method": name, **means, "spread": spread})
        return {"by_cohort": pd.DataFrame(by_cohort), "across_cohorts": pd.DataFrame(across)}

    def warnings(self, primary: str) -> list[str]:
        """Name the cohorts that a trained score ranks the wrong way round."""
        metric = self._metrics[0]
        reversed_in = [
            self._cohort.cohort_names[code]
            for code, comparison in self._each.items()
            if comparison.summarise(primary)[metric].high < (METRICS[metric].chance or 0)
        ]
        if not reversed_in:
            return []
        return [
            f"Trained on the other cohorts, the score ranks {joined(reversed_in)} clearly the "
            "wrong way round. Check that the outcome and the values run the same way in all "
            "cohorts."
        ]

    def _add_rivals(self) -> list[Rival]:
        """Score each rival within each cohort. Fixed scores meet covariates in held-out fits."""
        covariates = len(self._cohort.data.covariates)
        if covariates and self._given.basis == "all samples":
            return []
        rivals = rival_rows(self._cohort.data)
        for row, data in rivals.items():
            self._scores[row.name] = {}
            for code in self._codes:
                if scored := within_cohort(row, data, self._members[code], covariates, self._seed):
                    self._scores[row.name][code] = scored["score"]
        return list(rivals)

    def _random_share(self, method: str) -> float | None:
        """Return the share of the random sets whose mean over the cohorts matches a method's."""
        if not self._each_set:
            return None
        metric, weights = self._metrics[0], self._weights(self._each.values())
        each = _mean([self._each_set[code] for code in self._each], weights)
        return share_as_good(metric, each, self._pooled.values[method][metric][0])

    def _compared(self, samples: Mask, names: Collection[str]) -> dict[int, Comparison]:
        """Compare the methods in each cohort where these of its samples can be ranked."""
        comparisons, positions = {}, np.arange(len(samples))
        for code in self._codes:
            rows = self._members[code]
            size = SampleSize.of(self._cohort.data, samples & np.isin(positions, rows))
            if size.rarest:
                comparisons[code] = self._in_cohort(code, rows, samples[rows], names, size)
        return comparisons

    def _in_cohort(
        self, code: int, rows: Indices, counted: Mask, names: Collection[str], size: SampleSize
    ) -> Comparison:
        data, outcome = self._cohort.data, self._cohort.data.outcome.take(rows)
        measured = partial(measure_ranking, outcome, outcome.truth(training=outcome))
        groups = np.unique(data.group_codes()[rows], return_inverse=True)[1]
        bootstrap = Bootstrap(groups, [self._seed, code])
        counts = bootstrap.counts * counted
        unknown = dict.fromkeys(self._metrics, np.full(len(counts), np.nan))
        values = {
            name: measured(scores[code], counts) if code in scores else unknown
            for name, scores in self._scores.items()
            if name in names
        }
        if RANDOM_GENES in names:
            sets = measure_sets([partial(measured, s) for s in self._given.random[code]], counts)
            values[RANDOM_GENES], self._each_set[code] = sets.resampled, sets.each[self._metrics[0]]
        return Comparison(self._metrics, values, bootstrap, size)

    def _weights(self, comparisons: Iterable[Comparison]) -> Floats:
        """Weight each cohort by the precision that its size gives, whatever its result."""
        return np.array([_precision(self._metrics[0], each.size) for each in comparisons])

    def _pool(self, comparisons: Iterable[Comparison], names: Collection[str]) -> Comparison:
        cohorts = list(comparisons)
        weights = self._weights(cohorts)
        values = {
            name: {
                metric: _mean([each.values[name][metric] for each in cohorts], weights)
                for metric in self._metrics
            }
            for name in names
        }
        size = SampleSize.summed([each.size for each in cohorts])
        return Comparison(self._metrics, values, self._given.pooling, size, RIVALS)

    def _row(
        self, method: str, code: int, intervals: Mapping[str, Interval] | None
    ) -> dict[str, object]:
        outcome = self._cohort.data.outcome.take(self._members[code])
        name, size = self._cohort.cohort_names[code], np.nan
        row: dict[str, object] = {"method": method, "cohort": name, "samples": len(outcome)}
        if (events := outcome.events()) is not None:
            row["events"] = events
        if intervals:
            size = 0 if method in RIVALS else self._given.size(method, code)
        intervals = intervals or dict.fromkeys(self._metrics, UNDEFINED)
        return row | {"size": size} | metric_columns(intervals)


def between_cohort_sd(results: Sequence[Interval]) -> float:
    """Return DerSimonian and Laird's SD of the cohorts' true values, from their 95% intervals."""
    known = np.reshape([each for each in results if each.high > each.low], (-1, 3))
    if len(known) < 2:
        return np.nan
    estimates, lows, highs = known.T
    weights = (2 * NormalDist().inv_cdf(1 - ALPHA / 2) / (highs - lows)) ** 2
    disagreement = weights @ (estimates - np.average(estimates, weights=weights)) ** 2
    scale = weights.sum() - weights @ weights / weights.sum()
    return float(np.sqrt(max(disagreement - (len(known) - 1), 0) / scale))


def _precision(name: str, size: SampleSize) -> float:
    metric = METRICS[name]
    if metric.variance is None:
        return size.total
    return float(1 / metric.variance(np.array(metric.chance), size))


def _mean(values: list[Floats], weights: Floats) -> Floats:
    """Average each resample over the cohorts in which the metric has an estimate."""
    kept = [position for position, each in enumerate(values) if not np.isnan(each[0])]
    if not kept:
        return np.full(1 + RESAMPLES, np.nan)
    return np.average(np.array(values)[kept], axis=0, weights=weights[kept])
