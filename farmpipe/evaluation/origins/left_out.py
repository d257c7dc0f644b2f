"""How well each cohort is ranked by models that were trained on the others."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.text import joined
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval, metric_columns
from farmpipe.evaluation.measures.metrics import METRICS, SampleSize, measure_ranking
from farmpipe.evaluation.measures.predictions import Predictions, arrays_of, gathered
from farmpipe.evaluation.measures.random_sets import measure_sets, share_as_good, stored_scores
from farmpipe.evaluation.measures.resampling import RESAMPLES, Bootstrap, PooledBootstrap
from farmpipe.evaluation.origins.rival_rows import rival_rows, with_rival_rows, within_cohort
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.evaluation.testability import left_out_warnings
from farmpipe.methods.base import Method
from farmpipe.methods.references import RANDOM_GENES, RIVALS, Rival
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import OWN_SIZE, HeldOutFacts, RandomFacts


class LeftOut:
    def __init__(
        self,
        cohort: Cohort,
        methods: Sequence[Method],
        files: Iterable[Results[HeldOutFacts]],
        seed: int,
        random: Results[RandomFacts] | None = None,
        fixed: Collection[str] = (),
    ) -> None:
        """`files` hold every method on each of `cohort_splits`, numbered by the cohort's code.

        `fixed` are the rows whose weights were given.
        """
        self._random = random
        self._random_scores = (
            stored_scores(random, "left_out", cohort.data.outcome) if random else {}
        )
        self._each_set: dict[int, Floats] = {}
        """By cohort: the deciding metric of every random set."""
        self._cohort, self._seed = cohort, seed
        self._metrics = cohort.data.outcome.ranking_metrics
        self._splits = cohort_splits(cohort.data)
        self._stored = gathered(files)
        self._scores = {
            method.name: {code: self._stored_score(method.name, code) for code in self._splits}
            for method in methods
        }
        """By method and cohort. A rival has none in a cohort that lacks it."""
        rivals = rival_rows(cohort.data)
        for row, data in rivals.items():
            self._scores[row.name] = self._rival_scores(row, data)
        self._methods = with_rival_rows(methods, rivals)
        self._untrained = {row.name for row in rivals}
        if not len(cohort.data.covariates):  # Beside them, fitted slopes have a say in the ranking.
            self._untrained.update(fixed)
        self._each = self._compared(np.ones(len(cohort.data), dtype=bool))
        self._pooled = self._pool(self._each.values())

    def held_out(self, obstacle: str) -> HeldOut:
        """Return the scores for the judge. Its metrics are weighted means over the cohorts."""
        names = [name for name in self._stored["predictions"] if self._each]
        return HeldOut(
            self._cohort.data,
            self._methods,
            {name: self._predictions(name) for name in names},
            self._pooled,
            lambda samples: self._pool(self._compared(samples).values()),
            self._random_share,
            obstacle,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the metrics in each cohort, and their means."""
        names = list(self._pooled.values)
        cohorts = self._cohort.data.outcome.cohort_rows()
        by_cohort = [
            self._row(name, code, rows) for name in names for code, rows in cohorts.items()
        ]
        return {
            "by_cohort": pd.DataFrame(by_cohort),
            "across_cohorts": pd.DataFrame(map(self._pooled_row, names)),
        }

    def _random_share(self, method: str) -> float | None:
        """Return the share of the random sets whose mean over the cohorts matches a method's."""
        if not self._each_set:
            return None
        metric, weights = self._metrics[0], self._weights(self._each.values())
        each = _mean([self._each_set[code] for code in self._each], weights)
        return share_as_good(metric, each, self._pooled.values[method][metric][0])

    def warnings(self, primary: str) -> list[str]:
        """Name the cohorts that have no result, and those that are ranked the wrong way round."""
        warnings = left_out_warnings(self._cohort)
        metric = METRICS[self._metrics[0]]
        reversed_in = [
            self._cohort.cohort_names[code]
            for code, comparison in self._each.items()
            if self._deciding(comparison, primary).high < (metric.chance or 0)
        ]
        if reversed_in:
            warnings.append(
                f"Trained on the other cohorts, the score ranks {joined(reversed_in)} clearly the "
                "wrong way round. Check that the outcome and the values run the same way in all "
                "cohorts."
            )
        return warnings

    def _compared(self, samples: Mask) -> dict[int, Comparison]:
        """Compare the methods in each cohort where these of its samples can be ranked."""
        data, comparisons = self._cohort.data, {}
        for code, (_, rows) in self._splits.items():
            size = SampleSize.of(data, samples & np.isin(np.arange(len(data)), rows))
            if not size.rarest:
                continue
            outcome = data.outcome.take(rows)
            truth = outcome.truth(training=outcome)
            groups = np.unique(data.group_codes()[rows], return_inverse=True)[1]
            bootstrap = Bootstrap(groups, [self._seed, code])
            counts = bootstrap.counts * samples[rows]
            unknown = dict.fromkeys(self._metrics, np.full(len(counts), np.nan))
            values = {
                name: measure_ranking(outcome, truth, scores[code], counts)
                if code in scores
                else unknown
                for name, scores in self._scores.items()
            }
            if self._random and samples.all():
                measured = partial(measure_ranking, outcome, truth)
                sets = measure_sets(
                    [partial(measured, s) for s in self._random_scores[code]], counts
                )
                values[RANDOM_GENES] = sets.resampled
                self._each_set[code] = sets.each[self._metrics[0]]
            comparisons[code] = Comparison(self._metrics, values, bootstrap, size)
        return comparisons

    def _predictions(self, method: str) -> Predictions:
        """Return them with each cohort's gene scores in SDs, since each had a model of its own."""
        outcome = self._cohort.data.outcome
        columns = arrays_of(self._stored["predictions"][method], outcome)
        scores = pd.DataFrame(columns["gene_score"])
        spread = scores.groupby(columns["split"]).transform("std").replace(0, 1)
        columns["gene_score"] = (scores / spread).to_numpy().reshape(columns["score"].shape)
        observed, weight = (part[columns["sample"]] for part in outcome.truth(training=outcome))
        return Predictions(observed=observed, weight=weight, **columns)

    def _rival_scores(self, row: Rival, data: Dataset) -> dict[int, Floats]:
        covariates, scores = len(self._cohort.data.covariates), {}
        for code, (_, rows) in self._splits.items():
            if scored := within_cohort(row, data, rows, covariates, self._seed):
                scores[code] = scored["score"]
        return scores

    def _stored_score(self, method: str, cohort: int) -> Floats:
        predictions = self._stored["predictions"][method]
        rows = predictions.loc[predictions["split"] == cohort, ["score"]]
        return arrays_of(rows, self._cohort.data.outcome)["score"]

    def _weights(self, comparisons: Iterable[Comparison]) -> Floats:
        """Weight each cohort by the precision that its size gives, whatever its result."""
        return np.array([_precision(self._metrics[0], each.size) for each in comparisons])

    def _pool(self, comparisons: Iterable[Comparison]) -> Comparison:
        cohorts, names = list(comparisons), [method.name for method in self._methods]
        if self._random and all(RANDOM_GENES in each.values for each in cohorts):
            names.append(RANDOM_GENES)
        weights = self._weights(cohorts)
        values = {
            name: {
                metric: _mean([each.values[name][metric] for each in cohorts], weights)
                for metric in self._metrics
            }
            for name in names
        }
        size = SampleSize.summed([each.size for each in cohorts])
        return Comparison(self._metrics, values, PooledBootstrap(), size, self._untrained)

    def _row(self, method: str, cohort: int, rows: Indices) -> dict[str, object]:
        outcome = self._cohort.data.outcome
        intervals, size = dict.fromkeys(self._metrics, UNDEFINED), np.nan
        if comparison := self._each.get(cohort):
            intervals = comparison.summarise(method, comparison.values[method])
            size = self._size(method, cohort)
        row: dict[str, object] = {
            "method": method,
            "cohort": self._cohort.cohort_names[cohort],
            "samples": len(rows),
        }
        if (events := outcome.take(rows).events()) is not None:
            row["events"] = events
        return row | {"size": size} | metric_columns(intervals)

    def _size(self, method: str, cohort: int) -> float:
        if self._random and method == RANDOM_GENES:
            return self._random.columns("sizes")["size"].min()
        if method in RIVALS:
            return 0
        sizes = self._stored["sizes"][method].set_index(["split", "limit"])["size"]
        return sizes[cohort, OWN_SIZE]

    def _pooled_row(self, method: str) -> dict[str, object]:
        intervals = self._pooled.summarise(method, self._pooled.values[method])
        each = [self._deciding(comparison, method) for comparison in self._each.values()]
        return {"method": method, **metric_columns(intervals), "spread": between_cohort_sd(each)}

    def _deciding(self, comparison: Comparison, method: str) -> Interval:
        return comparison.summarise(method, comparison.values[method])[self._metrics[0]]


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
