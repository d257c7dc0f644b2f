"""The rows that the fitting jobs stored, by table and method."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from farmpipe.core.outcomes import Outcome
from farmpipe.core.score_rows import from_rows
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import HELD_OUT, HeldOutFacts


def arrays_of(rows: pd.DataFrame, outcome: Outcome) -> dict[str, np.ndarray]:
    """Return the columns of stored predictions, with a sample's scores side by side."""
    columns = {str(name): values.to_numpy() for name, values in rows.items()}
    return from_rows(columns, len(outcome.targets()))


def gathered(batches: Iterable[Results[HeldOutFacts]]) -> dict[str, dict[str, pd.DataFrame]]:
    """Return the batches' rows by table and then by method, in the order of the splits."""
    parts: dict[str, dict[str, list[pd.DataFrame]]] = {name: {} for name in HELD_OUT.tables}
    for batch in batches:
        for name, by_method in parts.items():
            table = batch.frame(name)
            for position, method in enumerate(batch.facts["methods"]):
                rows = table[table["method"] == position].drop(columns="method")
                by_method.setdefault(method, []).append(rows)
    return {
        name: {
            method: pd.concat(rows).sort_values("split", kind="stable")
            for method, rows in by_method.items()
        }
        for name, by_method in parts.items()
    }
