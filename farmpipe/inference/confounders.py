"""Clinical columns through which genes could seem to predict the outcome."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.outcomes import Outcome, Target
from farmpipe.core.within import one_of_each, permuted_within
from farmpipe.inference.explained import (
    explained,
    is_known,
    is_like_an_id,
    is_measurement,
)
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import FactorFacts

_LEAST_SHARE = 0.3
"""Of a component. Grade, histology and stage reached 0.23 in real cohorts, and lineage 0.42."""
_PERMUTATIONS = 999
_LEVEL = 0.01
"""A column that fails this test against the outcome is too weak to carry a finding."""
_RESTATING_SHARE = 0.9
"""A column that explains so much of the outcome is the outcome in other words."""
_MOST_NAMED = 3
_TECHNICAL_NAME = re.compile(
    r"batch|plate(?!let)|platform|cent(re|er)|site|cohort|study|dataset|series|hospital|institut"
    r"|scan|hyb|chip|array|slide|flow_?cell|sequenc|instrument|machine|operator|technician"
    r"|protocol|(?<![a-z])(run|lane|lab|kit|lot)(?![a-z])",
    re.IGNORECASE,
)
"""Such a column is no other word for the outcome, even where the two agree in every sample."""


class _Suspect(NamedTuple):
    share: float
    component: int
    column: str


def confounder_warnings(
    cohort: Cohort, clinical: Columns, factors: Results[FactorFacts], of_outcome: Collection[str]
) -> list[str]:
    """Name the columns that explain both a principal component and the outcome.

    The outcome's own columns and the covariates are passed over. Like the components, the outcome
    is taken within batches.
    """
    scored = np.array(factors.facts["samples"])
    components = np.array([*factors.columns("components").values()]).reshape(-1, len(scored))
    used = {*of_outcome, *(covariate.column for covariate in cohort.coding.covariates)}
    independent = one_of_each(cohort.data.group_codes()[scored], np.random.default_rng(0))
    rows = scored[independent]
    outcome = cohort.data.outcome.take(rows)
    columns = {
        name: _as_read(name, values[rows]) for name, values in clinical.items() if name not in used
    }
    components = components[:, independent]
    found = (each for own in outcome.targets() for each in _suspects(columns, components, own))
    strongest = {suspect.column: suspect for suspect in sorted(found)}
    suspects = sorted(strongest.values(), reverse=True)
    return [
        f"{column} follows the outcome, and explains {share:.0%} of principal component "
        f"{component} of the genes. They may predict the outcome only through it. "
        + _remedy(column, columns[column], cohort)
        for share, component, column in suspects[:_MOST_NAMED]
    ]


def _as_read(name: str, values: np.ndarray) -> np.ndarray:
    """Return a technical column's numbers as labels, however many, if they repeat like labels."""
    if not _TECHNICAL_NAME.search(name):
        return values
    labels = np.where(is_known(values), values.astype(str), "")
    return values if is_like_an_id(labels) else labels


def _suspects(columns: Columns, components: Floats, outcome: Target) -> Iterator[_Suspect]:
    risk = outcome.centred(outcome.rank_scores())
    if not len(components) or not risk.any():
        return
    beyond_outcome = components - np.outer(components @ risk, risk) / (risk @ risk)
    for name, values in columns.items():
        shares = least = explained(components, values)
        if not _TECHNICAL_NAME.search(name):
            (restated,) = explained(risk[None], values)
            if restated >= _RESTATING_SHARE:
                continue
            # A second endpoint explains a component only as far as the outcome does.
            least = np.minimum(shares, explained(beyond_outcome, values) / (1 - restated))
        best = int(np.argmax(least))
        if least[best] >= _LEAST_SHARE and _follows(risk, outcome, values):
            yield _Suspect(float(shares[best]), best + 1, name)


def _follows(risk: Floats, outcome: Outcome, values: np.ndarray) -> bool:
    """Test, by permutation within batches, whether the column explains the outcome."""
    permuted = permuted_within(risk, outcome.batches, _PERMUTATIONS, np.random.default_rng(0))
    shares = explained(np.vstack([risk, permuted]), values)
    return bool(np.mean(shares >= shares[0]) <= _LEVEL)


def _remedy(column: str, values: np.ndarray, cohort: Cohort) -> str:
    covariate = "To see whether they add to it, list it in `covariates`."
    if is_measurement(values):
        return covariate
    if cohort.batch_column:
        return f"If it is technical, list it with {cohort.batch_column} in `batch:`. {covariate}"
    return f"If it is technical, set `batch: {column}`. {covariate}"
