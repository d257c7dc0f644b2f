"""A test of each gene against the outcome, given the factors, the covariates and the batch."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, assert_never

import numpy as np
from scipy.special import ndtr

from farmpipe.core.arrays import Columns, Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.classes import for_each_target, notes_for_each_target
from farmpipe.core.outcomes import Binary, Continuous, Outcome, Survival
from farmpipe.inference.q_values import benjamini_hochberg
from farmpipe.inference.rank_test import ROUNDING, RankTest
from farmpipe.methods.map.evidence import GScale, KnownVariance
from farmpipe.methods.map.priors import geometric
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import Response, derivatives, information, risk_sets
from farmpipe.solver.regression import regress
from farmpipe.storage.tables import AssociationFacts

_BLOCK_VALUES = 2**18
"""Genes are tested about this many values at a time, so that no float64 matrix is formed."""
_MOST_DEPTH_RATIO = 2.2
"""Real counts without biology kept their false discovery rate with one class at half the depth,
and lost it from about a third, however depth was adjusted for."""
_FEW_REPEATS = 0.05
"""Up to this share of samples, leaving out repeats costs less power than a variance robust to
groups, which halved the genes found in a cohort of 295 with one pair."""
_LEAST_HAZARD = 1e-130
"""Keeps the sum over a risk set from underflowing to 0."""


class _Evidence(NamedTuple):
    effect: Floats
    z: Floats


def association_table(training: TrainingSet) -> Columns:
    """Test every gene, and return a row for each, the strongest first.

    `z` is the normal deviate with the test's p-value. The effect is in log expression, for the
    positive class or per unit of the outcome. For survival it is the one-step estimate of the log
    hazard ratio per SD of the gene. Samples that lack a covariate are left out of the adjusted
    test, since genes that track the covariate would stand in for it there. The unadjusted test
    also compares samples only within their batch. Each of several classes is tested against the
    rest, and the q-values are over all those tests together.
    """
    parts = [{"association": _tests(target)} for target in training.by_target()]
    table = for_each_target(training.data.outcome, parts)["association"]
    table["q"] = benjamini_hochberg(table["p"])
    # Where p-values reach their floor, the effect decides.
    order = np.lexsort((-np.abs(table["effect"]), -np.abs(table["z"])))
    return {name: column[order] for name, column in table.items()}


def _tests(training: TrainingSet) -> Columns:
    """Return the table for one target, with its p-values in the place of q."""
    data = training.data
    tested = _tested_samples(data)
    effect, z = _evidence(training, tested[data.has_all_covariates()[tested]], training.fixed)
    unadjusted = _evidence(training, tested, training.fixed[:0])
    p = 2 * ndtr(-np.abs(z))
    return {
        "gene": training.scaled.genes,
        "effect": effect,
        "z": z,
        "p": p,
        "q": p,
        "kept_by_map": kept_by_map(z, g=float(len(data))),
        "unadjusted_effect": unadjusted.effect,
        "unadjusted_z": unadjusted.z,
    }


def kept_by_map(z: Floats, g: GScale, q: float = 0.5) -> Mask:
    """Return which of the values z ~ N(mean, 1) the posterior mode gives a mean other than 0.

    This is MAP selection where the design is X = I. The best model of each size holds the
    largest |z|, so one sort finds the mode. The prior on the size is geometric, and a non-zero mean
    has the prior N(0, g).
    """
    order = np.argsort(-np.abs(z), kind="stable")
    gains = np.append(0.0, np.cumsum(np.square(z[order], dtype=np.float64)))
    evidence = KnownVariance(g).log_bayes_factor(np.arange(len(z) + 1), gains)
    kept = np.zeros(len(z), dtype=bool)
    kept[order[: np.argmax(evidence + geometric(q, len(z), len(z)))]] = True
    return kept


def describe_test(data: Dataset) -> AssociationFacts:
    """Name the test behind `association_table`, and say what its effect is."""
    test = "t test of their normal scores"
    if data.outcome.batches is not None:
        test += " within batches"
    test += data.outcome.gene_test
    if _groups_among(data, _tested_samples(data)) is not None:
        test += " with a variance robust to groups"
    notes = notes_for_each_target(data.outcome, [list(_notes(part)) for part in data.by_target()])
    return {"test": test, "effect": data.outcome.gene_effect, "notes": notes}


def _notes(data: Dataset) -> Iterator[str]:
    if not data.outcome.comparable(data.group_codes())[1]:
        yield "No gene could be tested, since the outcome does not differ within any batch."
        return
    if depth_separates(data):
        yield (
            "No gene could be tested: sequencing depth differs so much with the outcome that its "
            "effect on low counts cannot be told from biology. Downsample the deeper libraries."
        )
        return
    if data.log_depth is not None:
        yield "Each gene was tested with and without sequencing depth, and the weaker result kept."
    tested = _tested_samples(data)
    if len(tested) < len(data):
        yield "Few samples share a group, so the tests used the first sample of each."
    known = np.count_nonzero(data.has_all_covariates()[tested])
    if known < len(tested):
        yield f"Adjusted tests used the {known:,} of {len(tested):,} samples with every covariate."


def _tested_samples(data: Dataset) -> Indices:
    """Return the first sample of each group if that leaves out few, and otherwise all."""
    first = np.sort(np.unique(data.group_codes(), return_index=True)[1])
    return first if len(first) >= (1 - _FEW_REPEATS) * len(data) else np.arange(len(data))


def _groups_among(data: Dataset, rows: Indices) -> Indices | None:
    """Return the groups of these samples, or None if no two of them share one."""
    groups = data.group_codes()[rows]
    return groups if len(np.unique(groups)) < len(rows) else None


def depth_separates(data: Dataset) -> bool:
    """Return whether, in some cohort, sequencing depth all but tells the outcome."""
    depth, outcome = data.log_depth, data.outcome
    if depth is None:
        return False
    cohorts = outcome.cohort_rows().values()
    return any(_is_far_apart(depth[rows], outcome.take(rows)) for rows in cohorts)


def _is_far_apart(log_depth: Floats, outcome: Outcome) -> bool:
    """Compare the depth of samples above and below their batch's mean outcome."""
    depth = outcome.centred(log_depth)
    upper = outcome.centred(1.0 * (outcome.centred(outcome.value) > 0))
    if not upper.any():
        return False
    gap = depth @ upper / (upper @ upper)
    return bool(abs(gap) > max(np.log2(_MOST_DEPTH_RATIO), (depth - gap * upper).std()))


def depth_terms(log_depth: Floats, outcome: Outcome) -> Floats:
    """Return the (2, n) columns that adjust for sequencing depth."""
    depth = outcome.centred(log_depth)
    return np.vstack([depth, depth**2])


def without_and_with_depth(training: TrainingSet) -> Iterator[TrainingSet]:
    """Yield the training set, and for counts also one with sequencing depth as a covariate."""
    yield training
    data = training.data
    if data.log_depth is not None:
        covariates = np.vstack([data.covariates, depth_terms(data.log_depth, data.outcome)])
        yield replace(training, data=replace(data, covariates=covariates))


def _evidence(training: TrainingSet, rows: Indices, fixed: Floats) -> _Evidence:
    """Test the genes on these samples, given the fixed columns and any sequencing depth.

    Without depth, low counts that follow it would be found. With it, genes that follow the natural
    variation of depth would be, wherever one class was sequenced less. So the weaker test counts.
    """
    data = training.data
    if depth_separates(data):
        return _no_evidence(training)
    plain = _test_genes(training, rows, fixed)
    if data.log_depth is None:
        return plain
    depth = depth_terms(data.log_depth, data.outcome)
    given_depth = _test_genes(training, rows, np.vstack([fixed, depth]))
    weaker = np.where(np.abs(plain.z) < np.abs(given_depth.z), plain.z, given_depth.z)
    return _Evidence(given_depth.effect, np.where(plain.z * given_depth.z > 0, weaker, 0.0))


def _no_evidence(training: TrainingSet) -> _Evidence:
    return _Evidence(*np.zeros((2, len(training.scaled.genes))))


def _test_genes(training: TrainingSet, rows: Indices, fixed: Floats) -> _Evidence:
    """Test the genes on these samples, given the (q, n) fixed columns."""
    if len(rows) <= len(fixed) + 2:
        return _no_evidence(training)
    data, values = training.data, training.scaled.values
    outcome, fixed = training.outcome.take(rows), fixed[:, rows]
    groups = _groups_among(data, rows)
    effect_of: Callable[[RankTest, Floats], Floats]
    unit: Floats | float
    match outcome:
        case Survival():
            null = _NullCox(Response.of(outcome), fixed)
            test = RankTest.of(null.residual, fixed, groups, outcome.batches)
            effect_of, unit = lambda _, genes: null.one_step(genes), 1.0
        case Binary() | Continuous():
            test = RankTest.of(outcome.value, fixed, groups, outcome.batches)
            effect_of, unit = RankTest.coefficients, training.scaled.scale
        case _:
            assert_never(outcome)
    if test is None:
        return _no_evidence(training)
    effects, z = [], []
    for block in np.array_split(values, 1 + values.size // _BLOCK_VALUES):
        genes = np.take(block, rows, axis=1).astype(np.float64)
        effects.append(effect_of(test, genes))
        z.append(test.deviates(genes))
    return _Evidence(np.concatenate(effects) * unit, np.concatenate(z))


class _NullCox:
    """The Cox model with the fixed columns alone, and Breslow's ties."""

    def __init__(self, response: Response, fixed: Floats) -> None:
        self._response, self._fixed = response, fixed
        self._weights = weights = np.ones(len(response.value))
        score = regress(response, fixed, weights).score
        self.residual = derivatives(response, score, weights)[0]
        """(n,) martingale residuals: each sample's observed less its expected events."""
        self._hazard = np.exp(score - score.max()).clip(_LEAST_HAZARD)
        self._events, self._at_risk = risk_sets(response, weights, self._hazard)
        self._inverse = np.linalg.pinv(information(response, fixed, score, weights), rcond=ROUNDING)

    def one_step(self, genes: Floats) -> Floats:
        """Return the first Newton step in the coefficient of each of (g, n) genes."""
        expected = self._response.value - self.residual
        means, fixed_means = self._risk_set_means(genes), self._risk_set_means(self._fixed)
        alone = genes**2 @ expected - means**2 @ self._events
        shared = genes @ (self._fixed * expected).T - means @ (fixed_means * self._events).T
        curvature = alone - np.sum(shared @ self._inverse * shared, axis=1)
        slope = genes @ self.residual - shared @ self._inverse @ (self._fixed @ self.residual)
        return slope / np.maximum(curvature, ROUNDING * len(expected))

    def _risk_set_means(self, columns: Floats) -> Floats:
        """Return the (k, times) means over the samples at risk, weighted by their hazards."""
        return risk_sets(self._response, self._weights, columns * self._hazard)[1] / self._at_risk
