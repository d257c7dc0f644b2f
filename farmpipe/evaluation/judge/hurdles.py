"""Each method against the references that a finding has to survive."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from farmpipe.cohorts.audit.hurdles import flexible_covariates, hurdles_of
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.evaluation.judge.added_value import Addition, added_value
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.comparison import significance_levels
from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.evaluation.measures.metrics import SampleSize
from farmpipe.inference.permutation import permutation_p
from farmpipe.methods.base import Method
from farmpipe.methods.references import BASELINE, CLINICAL, DEPTH


class _Reference(NamedTuple):
    name: str
    samples: Mask
    """Those on which the gain is measured."""
    given: Floats
    """(q, n) the terms that the genes' score must add to."""
    above_zero: Literal["low", "gain", None] = "low"
    """What of the gain must be so: the lower end of its interval, its estimate, or nothing."""


def gains_on_references(held_out: HeldOut, primary: str) -> pd.DataFrame:
    """Return the table `verdicts`: for each reference, the methods from the largest gain down.

    A fixed score is judged on all samples, unless the reference has covariates to be fitted.
    The primary row's `hurdle_p` is the lowest two-sided level at which it clears the reference.
    """
    tables = []
    for reference in _references(held_out.data):
        needs_fits = reference.name != BASELINE.name and len(held_out.data.covariates)
        fixed = None if needs_fits else held_out.fixed
        elsewhere = fixed.predictions if fixed else ()
        for origin in filter(None, [held_out, fixed]):
            if reference.name in (method.name for method in origin.methods):
                methods = _contenders(origin.methods, reference.name)
                methods = [m for m in methods if (origin is fixed) == (m.name in elsewhere)]
                tables.append(_against(held_out, origin, methods, reference, primary))
    table = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    order = np.lexsort([-table["gain"].to_numpy(dtype=float), pd.factorize(table["reference"])[0]])
    return table.iloc[order].reset_index(drop=True)


def weakest_addition(held_out: HeldOut, method: str, given: Sequence[Floats]) -> Addition:
    """Test the method's score beside each set of terms, and return the least clear result."""
    additions = [_addition(held_out, method, terms) for terms in given]
    return additions[np.argmin([addition.z for addition in additions])]


def terms_to_add_to(data: Dataset) -> list[Floats]:
    """Return what a finding must add to: any covariates, and then those with all hurdles."""
    by_count = {len(reference.given): reference.given for reference in _references(data)}
    return [terms for count, terms in by_count.items() if count or not len(data.covariates)]


def _against(
    held_out: HeldOut,
    origin: HeldOut,
    methods: Sequence[Method],
    reference: _Reference,
    primary: str,
) -> pd.DataFrame:
    """Take the methods' gains from `origin`, and their additions from where each is judged."""
    comparison = origin.compared(reference.samples, [reference.name, *(m.name for m in methods)])
    table = comparison.gains(methods, reference.name, primary)
    alphas, p_values, cleared, hurdle_p = significance_levels(methods, primary), [], [], []
    for row in table.to_dict("records"):
        method, addition = row["method"], Addition(np.nan, np.nan)
        clears = reference.above_zero is None or row[reference.above_zero] > 0
        largest_p = 0.0 if clears else 1.0
        if method == primary and reference.above_zero == "low":
            largest_p = comparison.p_of_gain(method, reference.name)
        if len(reference.given):
            addition = _addition(held_out.of(method), method, reference.given)
            clears = clears and addition.adds(alphas[method])
            largest_p = max(largest_p, addition.p if addition.z > 0 else 1.0)
        p_values.append(addition.p)
        hurdle_p.append(largest_p if method == primary else np.nan)
        clears = clears and not held_out.obstacle
        cleared.append(clears and _is_beyond_chance(held_out.of(method), method, reference))
    return table.assign(
        clears=np.array(cleared, dtype=bool), p=np.array(p_values), hurdle_p=np.array(hurdle_p)
    )


def _references(data: Dataset) -> list[_Reference]:
    """List those that count in these samples.

    Genes can recover a missing covariate, such as an age, and would then seem to add to it. So a
    row with covariates is compared only where all of them are known. Genes can also echo two
    rivals at once, so they must add to all of them together.

    Having to beat a harmless rival would lose most true findings. But depth is known only with
    noise, and genes that echo it add to that. They then predict less well than it does.
    """
    known, covariates = data.has_all_covariates(), flexible_covariates(data)
    references = [_Reference(BASELINE.name, np.ones(len(data), dtype=bool), covariates[:0])]
    if len(covariates):
        references.append(_Reference(CLINICAL.name, known, covariates))
    hurdles = hurdles_of(data)
    given = np.vstack([covariates, *(hurdle.terms for hurdle in hurdles)])
    for row in dict.fromkeys(hurdle.row for hurdle in hurdles):
        measured = np.any([each.is_measured for each in hurdles if each.row == row], axis=0)
        references.append(
            _Reference(row, known & measured, given, "gain" if row == DEPTH.name else None)
        )
    return references


def _contenders(methods: Sequence[Method], reference: str) -> list[Method]:
    if reference == BASELINE.name:
        return [method for method in methods if method.name != reference]
    return [method for method in methods if method.uses_genes]


def _addition(held_out: HeldOut, method: str, given: Floats) -> Addition:
    if method not in held_out.predictions:
        return Addition(np.nan, np.nan)
    data = replace(held_out.data, covariates=given)
    # Each term of a regression takes some of the residuals' variance, as a sample would.
    inflation = held_out.inflation * len(data) / max(len(data) - len(given), 1)
    return added_value(held_out.predictions[method], data, inflation)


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
