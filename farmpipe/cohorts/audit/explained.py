"""How much a clinical column explains: of each factor, or of the outcome."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.within import centred_within, one_of_each, permuted_within

_MOST_CODES = 20
"""Batches and sites are seldom more than this. Numbers with more values are a measurement."""
_SAMPLES_PER_CODE = 4
"""Numbers that repeat less often than this are a measurement, however few they are."""
_SAMPLES_PER_CATEGORY = 3
"""With fewer samples a category, the column is close to an id, and leaves R² too little freedom."""
_FEWEST_SAMPLES = 10
"""With fewer samples, R² is mostly noise even when adjusted."""
_PERMUTATIONS = 999
_MOST_THRESHOLDS = 500
_MOST_STEPS = 3
_PLAIN_Z = 2.7
"""Genes that follow a smaller step cannot pass the test of held-out scores, which asks for 2.8."""
_ROUNDING = 1e-8


def explained(scores: Floats, values: np.ndarray) -> Floats:
    """Return the (K,) adjusted R², at least 0, of each row of (K, n) `scores` on one column.

    Text, and numbers with few distinct values such as batch codes, are categories. The result is
    NaN where too few samples are known, or too few share a category.
    """
    known = is_known(values)
    n = known.sum()
    levels, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    linear = is_measurement(values)
    if n < _FEWEST_SAMPLES or len(levels) < 2 or (not linear and is_like_an_id(values)):
        return np.full(len(scores), np.nan)
    centred = scores[:, known] - scores[:, known].mean(axis=1, keepdims=True)
    if linear:
        x = values[known] - values[known].mean()
        fitted, terms = (centred @ x) ** 2 / (x @ x), 1
    else:
        sums = np.array([np.bincount(codes, factor) for factor in centred])
        fitted, terms = (sums**2 / sizes).sum(axis=1), len(levels) - 1
    r2 = fitted / np.maximum((centred**2).sum(axis=1), np.finfo(float).tiny)
    return np.maximum(1 - (1 - r2) * (n - 1) / (n - 1 - terms), 0)


def outcome_p(
    terms: Floats, outcome: Outcome, groups: Indices | None = None, given: Floats | None = None
) -> float:
    """Test whether (q, n) terms explain the outcome's ranks, beyond its batches and `given`.

    The residuals are permuted within batches. Samples that lack a value are left out, and a random
    one stands for each group. Of several classes, the smallest p-value is returned.
    """
    rng = np.random.default_rng(0)
    given = terms[:0] if given is None else given
    rows = np.flatnonzero(np.isfinite(np.vstack([terms, given])).all(axis=0))
    if groups is not None:
        rows = rows[one_of_each(groups[rows], rng)]
    if len(rows) < 2:
        return 1.0
    outcome = outcome.take(rows)
    others = _basis(centred_within(given[:, rows], outcome.batches), np.empty((0, len(rows))))
    tested, least = _basis(centred_within(terms[:, rows], outcome.batches), others), 1.0
    for target in outcome.targets():
        risk = target.centred(target.rank_scores())
        risk -= others @ risk @ others
        orders = np.vstack([risk, permuted_within(risk, outcome.batches, _PERMUTATIONS, rng)])
        shares = np.square(orders @ tested.T).sum(axis=1)
        least = min(least, float(np.mean(shares >= shares[0] * (1 - _ROUNDING) - _ROUNDING)))
    return least


def sharp_steps(values: Floats, given: Floats, outcome: Outcome) -> Floats:
    """Return an indicator for each threshold of (n,) values at which the outcome plainly jumps.

    That is beyond the batches and the (q, n) terms `given`, which are NaN where the values are.
    """
    rows = np.flatnonzero(~np.isnan(values))
    distinct = np.unique(values[rows])
    thresholds = distinct[evenly_spaced(np.arange(len(distinct) - 1), _MOST_THRESHOLDS)]
    steps, outcome = 1.0 * (values[rows] > thresholds[:, None]), outcome.take(rows)
    risks = np.array([target.rank_scores() for target in outcome.targets()])
    both, taken = centred_within(np.vstack([risks, steps]), outcome.batches), list[int]()
    while len(taken) < min(_MOST_STEPS, len(steps)):
        terms = centred_within(np.vstack([given[:, rows], steps[taken]]), outcome.batches)
        others = _basis(terms, terms[:0])
        left = both - both @ others.T @ others
        lengths = np.linalg.norm(left, axis=1, keepdims=True)
        left /= np.where(lengths > _ROUNDING * len(rows), lengths, np.inf)
        correlations = np.abs(left[: len(risks)] @ left[len(risks) :].T).max(axis=0)
        if correlations.max() * np.sqrt(len(rows) - len(others)) < _PLAIN_Z:
            break
        taken.append(int(correlations.argmax()))
    return np.where(np.isnan(values), np.nan, values > thresholds[taken, None])


def _basis(terms: Floats, others: Floats) -> Floats:
    """Return orthonormal rows that span what the terms add to the orthonormal rows `others`."""
    terms = terms[terms.any(axis=1)]
    terms /= np.linalg.norm(terms, axis=1, keepdims=True)
    _, sizes, directions = np.linalg.svd(terms - terms @ others.T @ others, full_matrices=False)
    return directions[sizes > _ROUNDING]


def is_measurement(values: np.ndarray) -> bool:
    """Tell whether a clinical column has numbers that are too varied to be codes."""
    known = values[is_known(values)]
    most_codes = min(_MOST_CODES, len(known) / _SAMPLES_PER_CODE)
    return values.dtype.kind == "f" and len(np.unique(known)) > most_codes


def is_like_an_id(values: np.ndarray) -> bool:
    """Tell whether a clinical column's values repeat too seldom to be categories."""
    known = values[is_known(values)]
    return len(np.unique(known)) > len(known) / _SAMPLES_PER_CATEGORY


def is_known(values: np.ndarray) -> Mask:
    """Mark where a clinical column, of numbers or of text, is not missing."""
    return ~np.isnan(values) if values.dtype.kind == "f" else values != ""
