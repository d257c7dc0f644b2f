"""Train on each split, and record what the models say about its test samples.

Nothing here judges a prediction, so that a change to the evaluation refits nothing.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from farmpipe.core.arrays import Columns, Indices, Map
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.classes import as_rows, stacked_columns
from farmpipe.core.fits.result import Result
from farmpipe.methods.base import Method, Role
from farmpipe.methods.run import train_each
from farmpipe.methods.unseen_scores import call_scores, unseen_scores
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import HELD_OUT, OWN_SIZE, HeldOutFacts

Parts = list[tuple[str, Columns]]
"""What one split adds to each table."""


def train_and_score(
    cohort: Cohort,
    methods: Sequence[Method],
    splits: Mapping[int, tuple[Indices, Indices]],
    cutoff_seed: int | None = None,
    apply: Map = map,
) -> Results[HeldOutFacts]:
    """Fit each method to the training rows of each numbered split, and score the test rows.

    With `cutoff_seed`, also record the scores that a cut-off is chosen from and applied to.
    """

    def score(index: int) -> Parts:
        if not methods:
            return []
        parts, (training_rows, test_rows) = [], splits[index]
        training, test = cohort.data.split(training_rows, test_rows)
        for position, (method, result) in enumerate(train_each(methods, training, index)):
            added = list(_parts(result, test, test_rows, cohort))
            if method.role is not Role.COMPARATOR:  # An estimator would list every gene.
                added.append(("selected", {"gene": result.selected.astype(np.int64)}))
            if cutoff_seed is not None:
                unseen = unseen_scores(method, result, training, cutoff_seed, index)
                _, tested = call_scores(result, training, test)
                added.append(("call_scores", {"sample": training_rows, "score": unseen}))
                added.append(("call_scores", {"sample": test_rows, "score": tested}))
            for name, part in added:
                rows = len(next(iter(part.values())))
                keys = {"method": np.full(rows, position), "split": np.full(rows, index)}
                parts.append((name, keys | part))
        return parts

    tables = joined_parts(apply(score, splits))
    return HELD_OUT.results(tables, {"methods": [method.name for method in methods]})


def joined_parts(by_split: Iterable[Parts]) -> dict[str, Columns]:
    """Return each table, from its parts one under another."""
    parts: dict[str, list[Columns]] = {}
    for name, part in chain.from_iterable(by_split):
        parts.setdefault(name, []).append(part)
    return {name: stacked_columns(pieces) for name, pieces in parts.items()}


def _parts(
    result: Result, test: Dataset, test_rows: Indices, cohort: Cohort
) -> Iterator[tuple[str, Columns]]:
    """Yield what one result adds to each table."""
    yield "predictions", as_rows({"sample": test_rows} | result.breakdown(test))
    yield "sizes", _sizes(OWN_SIZE, result, cohort)
    for limit, smaller in result.by_size.items():
        scored = smaller.breakdown(test)
        columns = {name: scored[name] for name in ("score", "predicted")}
        yield "limited", as_rows({"limit": np.full(len(test), limit)} | columns)
        yield "sizes", _sizes(limit, smaller, cohort)


def _sizes(limit: int, result: Result, cohort: Cohort) -> Columns:
    return {"limit": [limit]} | {name: [size] for name, size in sizes_of(result, cohort).items()}


def sizes_of(result: Result, cohort: Cohort) -> dict[str, int]:
    """Count the genes that a result selects, and those that it needs to be measured."""
    genes = cohort.names_of(result.genes_to_read)
    to_measure = cohort.coding.genes_to_measure(genes, result.model.sums_to_zero)
    return {"size": len(result.selected), "genes_to_measure": to_measure}
