"""Columns through which genes could seem to predict the outcome, and which may be biology.

They change no finding. Only the user can say whether such a column is a cause or an artefact.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from farmpipe.cohorts.audit.columns import TypedColumn, names_an_endpoint
from farmpipe.cohorts.audit.explained import explained, is_known, is_measurement, outcome_p
from farmpipe.cohorts.audit.replicates import leading_components
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import Outcome, Target
from farmpipe.core.rows import average_ranks
from farmpipe.core.within import indicators, one_of_each

_COMPONENTS = 20
_LEAST_SHARE = 0.3
"""A column must explain this share of a component. In real cohorts grade, histology and stage
reached 0.23, and lineage 0.42."""
_LEVEL = 0.01
"""A column that fails this test against the outcome is too weak to carry a finding."""
_RESTATING_SHARE = 0.85
"""A column that shares so much with the outcome is the outcome in other words."""
_MOST_NAMED = 3


def cautions(
    columns: Iterable[TypedColumn], profiles: Floats, outcome: Outcome, groups: Indices
) -> list[str]:
    """Name the columns that explain both a principal component of `profiles` and the outcome."""
    rows = one_of_each(groups, np.random.default_rng(0))
    values = {
        column.name: (np.array(column.labels) if column.numbers is None else column.numbers)[rows]
        for column in columns
        if not names_an_endpoint(column.name) and (column.repeats or column.numbers is not None)
    }
    rank = min(_COMPONENTS, len(profiles), len(rows) - 2)
    if not values or rank < 1:
        return []
    components = leading_components(profiles[:, rows], rank)[2][:rank]
    found = (
        suspect
        for target in outcome.take(rows).targets()
        for suspect in _suspects(values, components.astype(np.float64), target)
    )
    strongest = {name: share for share, name in sorted(found)}
    return [
        f"{name} follows the outcome, and explains {strongest[name]:.0%} of a leading principal "
        "component of the genes. They may predict the outcome only through it. If it is technical, "
        "list it in `technical`. To see whether they add to it, list it in `covariates`."
        for name in sorted(strongest, key=strongest.__getitem__, reverse=True)[:_MOST_NAMED]
    ]


def _suspects(
    columns: dict[str, np.ndarray], components: Floats, outcome: Target
) -> Iterator[tuple[float, str]]:
    risk = outcome.centred(outcome.rank_scores())
    if not risk.any():
        return
    beyond_outcome = components - np.outer(components @ risk, risk) / (risk @ risk)
    for name, values in columns.items():
        shares, (restated,) = explained(components, values), explained(risk[None], values)
        if not shares.max() >= _LEAST_SHARE:
            continue
        terms = _terms(values)
        if max(restated, _determined_share(terms, outcome)) >= _RESTATING_SHARE:
            continue
        # A second endpoint explains a component only as far as the outcome does.
        least = np.minimum(shares, explained(beyond_outcome, values) / (1 - restated))
        if least.max() >= _LEAST_SHARE and outcome_p(terms, outcome) <= _LEVEL:
            yield float(shares[np.argmax(least)]), name


def _terms(values: np.ndarray) -> Floats:
    """Return a measurement's ranks, or a row for each category but one. NaN where unknown."""
    known = values[is_known(values)]
    if is_measurement(values):
        rows = average_ranks(known)[None]
    else:
        rows = indicators(np.unique(known, return_inverse=True)[1], len(known))
    terms = np.full((len(rows), len(values)), np.nan)
    terms[:, is_known(values)] = rows
    return terms


def _determined_share(terms: Floats, outcome: Target) -> float:
    """Return how far the outcome decides a column, in whatever way, as survival at one year.

    Sorted by their outcome, neighbouring samples then have the same value.
    """
    ties = np.random.default_rng(0).permutation(len(outcome))
    order = np.lexsort([ties, *reversed(outcome.columns().values())])
    ordered = terms[:, order[~np.isnan(terms[0, order])]]
    return 1 - np.square(np.diff(ordered)).mean(axis=1).sum() / (2 * ordered.var(axis=1).sum())
