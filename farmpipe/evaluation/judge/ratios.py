"""Each score as a prognostic factor: its ratio per SD in each cohort and subgroup."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.effects import Effect, difference_p, pooled, score_effect
from farmpipe.evaluation.measures.intervals import UNDEFINED
from farmpipe.evaluation.measures.metrics import SampleSize
from farmpipe.inference.q_values import benjamini_hochberg
from farmpipe.methods.compared.fixed_scores import per_sd

POOLED = "pooled"

Subgroups = Mapping[str, Mapping[str, Mask]]
"""By column and level: the samples."""


class _Score(NamedTuple):
    """One method's score for one target, in SDs within each cohort."""

    keys: dict[str, str]
    """The method, and the class if there are several."""
    values: Floats
    weights: Floats
    is_scored: Mask
    """(n,) A sample that was never held out has no score."""
    data: Dataset

    def effect(self, samples: Indices, adjusted: bool) -> Effect:
        scored = samples[self.is_scored[samples]]
        return score_effect(self.values, self.weights, self.data, scored, adjusted)


def ratio_table(held_out: HeldOut, methods: Sequence[str], name: str) -> pd.DataFrame:
    """Return each method's ratio in each cohort and pooled. `name` is that of a single cohort.

    One left-out cohort had no part in its own model. Their mean has a trained score's inflation.
    """
    names, members = held_out.cohort.cohort_names, held_out.data.outcome.cohort_rows().values()
    rows = []
    for method in methods:
        inflation = held_out.of(method).inflation
        for score in _scores(held_out, method):
            for adjusted in (False, True) if len(score.data.covariates) else (False,):
                each = [score.effect(samples, adjusted) for samples in members]
                effects = dict(zip(names, each, strict=False))
                effects[POOLED if names else name] = pooled(each).inflated(inflation)
                rows += [
                    score.keys
                    | {"cohort": cohort, "adjusted": adjusted}
                    | _ratio_columns(effect, score.data)
                    | {"p": effect.p}
                    for cohort, effect in effects.items()
                ]
    table = pd.DataFrame(rows)
    if rows:
        table["q"] = table.groupby(["cohort", "adjusted"])["p"].transform(q_values)
    return table


def subgroup_table(held_out: HeldOut, methods: Sequence[str], subgroups: Subgroups) -> pd.DataFrame:
    """Return each method's metric and ratio in each level, and whether the ratio differs."""
    rows = [
        row
        for method in methods
        for column, levels in subgroups.items()
        for row in _levels(held_out.of(method), method, column, levels)
    ]
    table = pd.DataFrame(rows)
    if rows:
        tests = len(subgroups) * len(held_out.data.outcome.targets())
        table["interaction_p"] = np.minimum(tests * table.pop("interaction_p"), 1.0)
    return table


def q_values(p: pd.Series) -> Floats:
    """Return Benjamini and Hochberg's q-values of the tests that could be made."""
    q, known = np.full(len(p), np.nan), p.notna().to_numpy()
    q[known] = benjamini_hochberg(p.to_numpy()[known])
    return q


def _levels(
    held_out: HeldOut, method: str, column: str, levels: Mapping[str, Mask]
) -> Iterator[dict[str, object]]:
    metric = held_out.comparison.metrics[0]
    performance = dict.fromkeys(levels, UNDEFINED)
    for level, samples in levels.items():
        if SampleSize.of(held_out.data, samples).rarest >= FEWEST_TO_TELL:
            performance[level] = held_out.among(samples, [method]).summarise(method)[metric]
    for score in _scores(held_out, method):
        known, effects = score.data.has_all_covariates(), dict.fromkeys(levels, Effect())
        for level, samples in levels.items():
            if SampleSize.of(score.data, samples & known).rarest >= FEWEST_TO_TELL:
                effect = score.effect(np.flatnonzero(samples), adjusted=True)
                effects[level] = effect.inflated(held_out.inflation)
        for level, samples in levels.items():
            yield {
                **score.keys,
                "column": column,
                "level": level,
                "samples": np.count_nonzero(samples),
                **performance[level].named(metric),
                **_ratio_columns(effects[level], score.data),
                "interaction_p": difference_p(list(effects.values())),
            }


def _scores(held_out: HeldOut, method: str) -> Iterator[_Score]:
    data, predictions = held_out.data, held_out.of(method).predictions[method]
    samples, classes = predictions.samples, data.outcome.scored_classes
    is_scored, outcome = np.isin(np.arange(len(data)), samples), data.outcome.take(samples)
    for code, (scored, target) in enumerate(
        zip(predictions.by_target(), data.by_target(), strict=True)
    ):
        values, weights = np.zeros((2, len(data)))
        values[samples] = per_sd(scored.by_sample(scored.gene_score), outcome)
        weights[samples] = scored.by_sample(scored.weight)
        keys = {"method": method} | ({CLASS: classes[code]} if classes else {})
        yield _Score(keys, values, weights, is_scored, target)


def _ratio_columns(effect: Effect, data: Dataset) -> dict[str, float]:
    return dict(zip(("ratio", "low", "high"), effect.interval(data.outcome), strict=True))
