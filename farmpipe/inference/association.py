"""A test of each gene against the outcome, given the factors and the covariates."""

from collections.abc import Callable
from typing import NamedTuple, assert_never

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtr, ndtri, stdtr

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.inference.normal_means import kept_by_map
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import Response, derivatives, information, risk_sets
from farmpipe.solver.regression import regress
from farmpipe.storage.tables import AssociationFacts

_BLOCK_VALUES = 2**18
"""Genes are tested about this many values at a time, so that no float64 matrix is formed."""
_ROUNDING = 1e-8
"""The share of a variance that float32 and the estimated factors cannot tell from 0."""
_COLLINEAR = 1e-6
"""A direction of the fixed columns with a smaller share of the largest is float32 rounding."""
_LEAST_TAIL = 1e-300
"""Keeps z finite where a p-value would underflow."""
_LEAST_HAZARD = 1e-130
"""Keeps the sum over a risk set from underflowing to 0."""
_LEAST_RECOVERED_SHARE = 0.99
"""CR2 is unbiased, and recovers all of the variance, unless one group alone settles some."""


class _Test(NamedTuple):
    estimate: Callable[[Floats], tuple[Floats, Floats]]
    """From (g, n) genes to their effects and standard errors."""
    df: float
    """The degrees of freedom of their ratio."""


_NO_EVIDENCE = _Test(lambda genes: (np.zeros(len(genes)), np.ones(len(genes))), 1.0)
"""Where the design leaves nothing to test, as when a covariate equals the outcome."""


def association_table(training: TrainingSet) -> Columns:
    """Test every gene, and return a row for each, the strongest first.

    `z` is the normal deviate with the test's p-value. The effect is in log expression, for the
    positive class or per unit of the outcome. For survival it is the one-step estimate of the log
    hazard ratio per SD of the gene.
    """
    effect, statistic, z = _test_genes(training, training.fixed)
    unadjusted_effect, _, unadjusted_z = _test_genes(training, training.fixed[:0])
    p = 2 * ndtr(-np.abs(z))
    table = {
        "gene": training.scaled.genes,
        "effect": effect,
        "z": z,
        "p": p,
        "q": benjamini_hochberg(p),
        "kept_by_map": kept_by_map(z, g=float(len(training.data))),
        "unadjusted_effect": unadjusted_effect,
        "unadjusted_z": unadjusted_z,
    }
    order = np.argsort(-np.abs(statistic), kind="stable")
    return {name: column[order] for name, column in table.items()}


def describe_test(data: Dataset) -> AssociationFacts:
    """Name the test behind `association_table`, and say what its effect is."""
    match data.outcome:
        case Binary():
            test, effect = "t test", "difference in log expression between the classes"
        case Continuous():
            test, effect = "t test", "change in log expression per unit of the outcome"
        case Survival():
            test, effect = "Cox score test", "log hazard ratio per SD"
        case _:
            assert_never(data.outcome)
    if data.groups is not None:
        test += " with a variance robust to groups"
    return {"test": test, "effect": effect}


def benjamini_hochberg(p: Floats) -> Floats:
    """Return the q-values. Libraries that have them take longer to import than this stage runs."""
    descending = np.argsort(-p)
    q = np.empty(len(p))
    q[descending] = np.minimum.accumulate(p[descending] * len(p) / np.arange(len(p), 0, -1))
    return q


def _test_genes(training: TrainingSet, fixed: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each gene's effect, test statistic and z, given these fixed columns."""
    data, values = training.data, training.scaled.values
    groups = None if data.groups is None else _Groups.of(data.groups)
    unit: Floats | float
    match data.outcome:
        case Survival():
            test, unit = _cox_score_test(training.response, fixed, groups), 1.0
        case Binary() | Continuous():
            test, unit = _t_test(data.outcome.value, fixed, groups), training.scaled.scale
        case _:
            assert_never(data.outcome)
    blocks = np.array_split(values, 1 + values.size // _BLOCK_VALUES)
    effect, error = np.hstack([test.estimate(block.astype(np.float64)) for block in blocks])
    statistic = effect / error
    tail = np.maximum(stdtr(test.df, -np.abs(statistic)), _LEAST_TAIL)
    return effect * unit, statistic, np.copysign(ndtri(tail), statistic)


class _Groups(NamedTuple):
    order: Indices
    starts: Indices

    @classmethod
    def of(cls, codes: Indices) -> "_Groups":
        order = np.argsort(codes, kind="stable")
        return cls(order, np.unique(codes[order], return_index=True)[1])

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values[..., self.order], self.starts, axis=-1)


def _t_test(outcome: Floats, fixed: Floats, groups: _Groups | None) -> _Test:
    """Set up the t test of the outcome's coefficient in gene ~ outcome + fixed."""
    n = len(outcome)
    others = orth(np.vstack([np.ones(n), fixed]).T, rcond=_COLLINEAR)
    centred = outcome - outcome.mean()
    alone = centred - others @ (centred @ others)
    df: float = n - others.shape[1] - 1
    if alone @ alone <= _ROUNDING * (centred @ centred) or df < 1:
        return _NO_EVIDENCE
    contrast = alone / (alone @ alone)
    basis = np.column_stack([others, alone / np.linalg.norm(alone)])
    if groups is None:
        weights = np.full(n, np.sqrt(contrast @ contrast / df))
    elif robust := _cluster_robust(contrast, basis, groups):
        weights, df = robust
    else:
        return _NO_EVIDENCE

    def estimate(genes: Floats) -> tuple[Floats, Floats]:
        terms = (genes - genes @ basis @ basis.T) * weights
        variance = _sum_of_squares(terms if groups is None else groups.sums(terms))
        return genes @ contrast, np.sqrt(np.maximum(variance, _ROUNDING * (contrast @ contrast)))

    return _Test(estimate, df)


def _cluster_robust(
    contrast: Floats, basis: Floats, groups: _Groups
) -> tuple[Floats, float] | None:
    """Return the residuals' weights in the sandwich variance, and its degrees of freedom.

    This is Bell and McCaffrey's CR2: a group's weights are (I − H_gg)^(−1/2) times its part of the
    contrast, with H = basis · basis'. For balanced pairs it gives the paired t test. There is
    no such variance where one group alone settles part of the contrast.
    """
    weights = np.empty(len(contrast))
    for members in np.split(groups.order, groups.starts[1:]):
        vectors, roots, _ = np.linalg.svd(basis[members], full_matrices=False)
        left = 1 - roots**2
        stretch = np.where(left > _ROUNDING, left, np.inf) ** -0.5
        part = contrast[members]
        weights[members] = part + vectors @ ((stretch - 1) * (part @ vectors))
    # The group sums have covariance diag(own) − shared' shared, whose spectrum sets the df.
    own, shared = groups.sums(weights**2), groups.sums(basis.T * weights)
    lost = _sum_of_squares(shared.T)
    squares = own @ own - 2 * own @ lost + np.sum((shared @ shared.T) ** 2)
    if (own - lost).sum() < _LEAST_RECOVERED_SHARE * (contrast @ contrast):
        return None
    return weights, float((own - lost).sum() ** 2 / squares)


class _NullCox:
    """The Cox model with the fixed columns alone. Its methods take (g, n) genes."""

    def __init__(self, response: Response, fixed: Floats) -> None:
        self._response, self._fixed = response, fixed
        self._weights = weights = np.ones(len(response.value))
        score = regress(response, fixed, weights).score
        self.residual = derivatives(response, score, weights)[0]
        """(n,) martingale residuals: each sample's observed less its expected events."""
        self._expected = response.value - self.residual
        self._hazard = np.exp(score - score.max()).clip(_LEAST_HAZARD)
        self._events, self._at_risk = risk_sets(response, weights, self._hazard)
        times = np.arange(len(self._events))
        self._time_of = np.empty(len(weights), dtype=int)
        self._time_of[response.order] = np.repeat(times, np.diff(response.bounds))
        inverse = np.linalg.pinv(information(response, fixed, score, weights), rcond=_ROUNDING)
        # This times a gene is the information that the gene shares with each fixed column.
        shared = fixed * self._expected - self._integral(self.risk_set_means(fixed))
        self._onto_fixed = inverse @ shared

    def adjusted(self, genes: Floats) -> Floats:
        """Return the genes less the part whose information they share with the fixed columns."""
        return genes - genes @ self._onto_fixed.T @ self._fixed

    def risk_set_means(self, genes: Floats) -> Floats:
        """Return the (g, times) means over the samples at risk, weighted by their hazards."""
        return risk_sets(self._response, self._weights, genes * self._hazard)[1] / self._at_risk

    def information(self, genes: Floats, means: Floats) -> Floats:
        """Return each gene's variance within the risk set, summed over the events."""
        return genes**2 @ self._expected - means**2 @ self._events

    def score_residuals(self, genes: Floats, means: Floats) -> Floats:
        """Return each sample's (g, n) part of the score: ∫ (gene − mean) d(its martingale)."""
        at_own_event = means[:, self._time_of] * self._response.value
        return genes * self.residual - at_own_event + self._integral(means)

    def _integral(self, means: Floats) -> Floats:
        """Return each sample's (g, n) integral of `means` against its own cumulative hazard."""
        increments = means * self._events / self._at_risk
        # Times run from the latest to the earliest.
        cumulative = np.cumsum(increments[:, ::-1], axis=1)[:, ::-1]
        return self._hazard * cumulative[:, self._time_of]


def _cox_score_test(response: Response, fixed: Floats, groups: _Groups | None) -> _Test:
    """Set up the score test of adding a gene to the fixed columns.

    With G groups the variance is the sum of their squared score residuals. That is too small
    where G is, so it is scaled by G / df and the statistic is referred to Student's t.
    """
    df = np.inf if groups is None else len(groups.starts) - len(fixed) - 1
    if df < 1:
        return _NO_EVIDENCE
    null = _NullCox(response, fixed)
    least_variance = _ROUNDING * len(response.value)

    def estimate(genes: Floats) -> tuple[Floats, Floats]:
        genes = null.adjusted(genes)
        means = null.risk_set_means(genes)
        curvature = np.maximum(null.information(genes, means), least_variance)
        if groups is None:
            variance = curvature
        else:
            by_group = groups.sums(null.score_residuals(genes, means))
            robust = _sum_of_squares(by_group) * len(groups.starts) / df
            variance = np.maximum(robust, least_variance)
        return genes @ null.residual / curvature, np.sqrt(variance) / curvature

    return _Test(estimate, df)


def _sum_of_squares(rows: Floats) -> Floats:
    return np.einsum("gi,gi->g", rows, rows)
