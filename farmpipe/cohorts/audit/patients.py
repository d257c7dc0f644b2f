"""The columns and sample ids that name a patient without any setting: by name, or by value."""

import re
from collections.abc import Sequence

import numpy as np

from farmpipe.cohorts.audit.columns import TypedColumn, names_a_patient
from farmpipe.cohorts.audit.explained import outcome_p
from farmpipe.cohorts.ids import CASE_COLUMN, MOST_ANSWERS, PATIENT_COLUMNS, names_patients
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import Outcome
from farmpipe.core.within import centred_within, indicators, one_of_each, permuted_within
from farmpipe.readers.formats.archives import magetab, tcga
from farmpipe.readers.tables.cells import name_key

_GTEX_SAMPLE = re.compile(r"GTEX[-._]([A-Z0-9]{4,5})[-._]\d{4}", re.IGNORECASE)
_FEWEST_SHARED = 5
"""So many values must each be shared by several samples. Fewer cannot be told from chance."""
_MOST_SAMPLES = 12
"""A patient has at most so many samples. Ages, stages and hospitals are shared by more."""
_LEAST_AGREEMENT = 0.4
"""A patient's samples correlate so well in their outcome. Ages and hospitals reach half of it."""
_LEVEL = 0.01
_PERMUTATIONS = 499


def stated_patients(samples: SampleFilter) -> list[str]:
    """Return each sample's patient where a column or a barcode names one, or else nothing."""
    for key in PATIENT_COLUMNS:
        for name, column in samples.table.columns.items():
            if name_key(name) == key and names_patients(name, column.cells):
                return samples.labels(name, "group")
    return [tcga.patient_of(name) for name in samples.names]


def archive_patients(samples: SampleFilter) -> list[list[str]]:
    """Return the samples' patients by each convention of GDC, ArrayExpress and GTEx in use."""
    columns = samples.table.columns
    names = [name for name in columns if CASE_COLUMN.fullmatch(name_key(name))]
    if magetab.has_sources(columns):
        names.append(magetab.SOURCE_COLUMN)
    labellings = [
        samples.labels(name, "group")
        for name in names
        if len(set(columns[name].cells)) > MOST_ANSWERS and not columns[name].has_conflict
    ]
    donors = map(_GTEX_SAMPLE.match, samples.names)
    return [*labellings, [f"GTEX-{donor[1].upper()}" if donor else "" for donor in donors]]


def are_patients(name: str, labels: list[str]) -> bool:
    """Tell patients from their samples, which labels such as 7A and 7B are under any name."""
    distinct = set(filter(None, labels))
    numbers = {re.sub(r"\D+", " ", label).strip() or label for label in distinct}
    return names_a_patient(name) and len(numbers) == len(distinct) > MOST_ANSWERS


def acts_as_patient(
    column: TypedColumn, rows: Indices, outcome: Outcome, profiles: Floats, groups: Indices
) -> bool:
    """Tell whether those of `rows` that share a value are alike, in outcome and in expression.

    A model could then recognise a test sample by its fellows in training. `profiles` are
    standardised genes. One sample stands for each of the `groups` that are known already.
    Where the pairs are few or their outcomes differ, only the column's name can tell.
    """
    if not len(rows) or column.sizes.max() > _MOST_SAMPLES:
        return False
    rows = rows[one_of_each(groups[rows], np.random.default_rng(0))]
    rows = rows[np.bincount(column.codes[rows])[column.codes[rows]] > 1]
    levels, codes = np.unique(column.codes[rows], return_inverse=True)
    if len(levels) and are_patients(column.name, column.labels):
        return True
    if len(levels) < _FEWEST_SHARED:
        return False
    outcome = outcome.take(rows)
    risks = np.array([target.centred(target.rank_scores()) for target in outcome.targets()])
    return (
        _agreement(risks.T @ risks, codes) >= _LEAST_AGREEMENT
        and outcome_p(indicators(codes, len(codes)), outcome) <= _LEVEL
        and _likeness_p(profiles[:, rows], risks, codes, outcome.batches) <= _LEVEL
    )


def _agreement(products: Floats, codes: Indices) -> float:
    """Return the mean of (n, n) products over the pairs with one code, against their diagonal's."""
    first, second = _pairs(codes)
    return products[first, second].mean() / (products.diagonal().mean() or 1.0)


def _likeness_p(profiles: Floats, risks: Floats, codes: Indices, batches: Indices | None) -> float:
    """Test whether the profiles of one code are alike, beyond what a like outcome makes them."""
    profiles = centred_within(profiles, batches)
    powers = centred_within(np.vstack([risks, risks**2, risks**3]), batches)
    profiles -= profiles @ np.linalg.pinv(powers) @ powers
    profiles /= np.maximum(np.linalg.norm(profiles, axis=0), np.finfo(float).tiny)
    correlations, (first, second) = profiles.T @ profiles, _pairs(codes)
    orders = permuted_within(
        np.arange(len(codes)), batches, _PERMUTATIONS, np.random.default_rng(0)
    )
    by_chance = correlations[orders[:, first], orders[:, second]].sum(axis=1)
    return (1 + np.sum(by_chance >= correlations[first, second].sum())) / (1 + _PERMUTATIONS)


def _pairs(codes: Indices) -> Sequence[Indices]:
    return np.nonzero(np.triu(codes == codes[:, None], 1))
