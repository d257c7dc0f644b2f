"""Each method against the references that a finding has to survive."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.cohorts.audit.hurdles import flexible_covariates, hurdles_of
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.evaluation.judge.added_value import added_value
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.evaluation.measures.metrics import SampleSize
from farmpipe.inference.permutation import permutation_p
from farmpipe.methods.base import Method, Role
from farmpipe.methods.references import BASELINE, CLINICAL, DEPTH

_COLUMNS = ["method", "role", "reference", "metric", "gain", "low", "high", "p", "clears"]


class _Reference(NamedTuple):
    name: str
    samples: Mask
    """Those on which the gain is measured."""
    given: Floats
    """(q, n) the terms that the genes' score must add to."""
    must_be_beaten: bool = True


def gains_on_references(held_out: HeldOut, primary: str) -> pd.DataFrame:
    """Return the table `verdicts`: for each reference, the methods from the largest gain down.

    The primary method was named beforehand, and is tested alone. The others' tests hold at once,
    by Bonferroni's correction. A comparator claims nothing, and stands apart.
    """
    rows, names = [], [method.name for method in held_out.methods]
    for reference in _references(held_out.data):
        if reference.name not in names:
            continue
        methods = _contenders(held_out.methods, reference.name)
        others = [m for m in methods if m.name != primary and m.role is not Role.COMPARATOR]
        comparison, tested = held_out.compared(reference.samples), []
        for method in methods:
            alpha = ALPHA / len(others) if method in others else ALPHA
            gain = comparison.gain(method.name, reference.name, alpha)
            p, adds = _addition(held_out, method.name, reference, alpha)
            clears = adds and (gain.low > 0 or not reference.must_be_beaten)
            clears = clears and _is_beyond_chance(held_out, method.name, reference)
            key = method.name, method.role.value, reference.name, comparison.metrics[0]
            tested.append((*key, *gain, p, bool(clears and not held_out.obstacle)))
        rows.append(pd.DataFrame(tested, columns=_COLUMNS))
    ranked = [table.sort_values("gain", ascending=False, kind="stable") for table in rows]
    return pd.concat([table for table in ranked if len(table)] or ranked, ignore_index=True)


def _references(data: Dataset) -> list[_Reference]:
    """List those that count in these samples.

    Genes can recover a missing covariate, such as an age, and would then seem to add to it. So a
    row with covariates is compared only where all of them are known. Genes can also echo two
    rivals at once, so they must add to all of them together.
    """
    known, covariates = data.has_all_covariates(), flexible_covariates(data)
    references = [_Reference(BASELINE.name, np.ones(len(data), dtype=bool), covariates[:0])]
    if len(covariates):
        references.append(_Reference(CLINICAL.name, known, covariates))
    hurdles = hurdles_of(data)
    given = np.vstack([covariates, *(hurdle.terms for hurdle in hurdles)])
    for row in dict.fromkeys(hurdle.row for hurdle in hurdles):
        measured = np.any([each.is_measured for each in hurdles if each.row == row], axis=0)
        references.append(_Reference(row, known & measured, given, row == DEPTH.name and STRICT))
    return references


import os  # noqa: E402

STRICT = bool(os.environ.get("STRICT"))


def _contenders(methods: Sequence[Method], reference: str) -> list[Method]:
    if reference == BASELINE.name:
        return [method for method in methods if method.name != reference]
    return [method for method in methods if method.uses_genes]


def _addition(
    held_out: HeldOut, method: str, reference: _Reference, alpha: float
) -> tuple[float, bool]:
    """Return the p-value of what a method's genes add to a reference, and whether they do."""
    if not len(reference.given):
        return np.nan, True
    if method not in held_out.predictions:
        return np.nan, False
    data = replace(held_out.data, covariates=reference.given)
    # Each term of a regression takes some of the residuals' variance, as a sample would.
    inflation = held_out.inflation(method) * len(data) / max(len(data) - len(reference.given), 1)
    test = added_value(held_out.predictions[method], data, inflation)
    return test.p, test.adds(alpha)


def _is_beyond_chance(held_out: HeldOut, method: str, reference: _Reference) -> bool:
    """Say whether a permutation test agrees, where one is valid. Resamples can miss chance."""
    if held_out.permutation_seed is None:
        return True
    data, predictions = held_out.data, held_out.predictions[method]
    known = replace(data, covariates=reference.given).has_all_covariates()
    if SampleSize.of(data, known).rarest < FEWEST_TO_TELL:
        return False
    score = predictions.gene_score if len(reference.given) else predictions.score
    outcome, groups = data.outcome.take(np.flatnonzero(known)), data.group_codes()[known]
    given = reference.given[:, known]
    return (
        permutation_p(score[known], outcome, groups, given, held_out.permutation_seed) < ALPHA / 2
    )
