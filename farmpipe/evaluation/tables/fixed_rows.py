"""The rows of fixed scores in the tables of performance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.intervals import metric_columns
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE, RANDOM_GENES, RIVALS
from farmpipe.methods.study_rows import StudyRows

_OF_ERRORS = "|".join(name for name, metric in METRICS.items() if metric.chance is None)


def fixed_summary(fixed: HeldOut, rows: StudyRows) -> pd.DataFrame:
    """Return the fixed scores' sizes and their ranking of all samples, as a summary has them."""
    sizes = {row.name: len(row.measured) for row in rows.fixed} | {RANDOM_GENES: rows.random.size}
    return pd.DataFrame(
        {"method": name, "size": size, "genes_to_measure": size}
        | metric_columns(fixed.comparison.summarise(name))
        for name, size in sizes.items()
        if name in fixed.comparison.values
    )


def with_fixed_rows(
    table: pd.DataFrame, fixed: pd.DataFrame, rows: StudyRows, keys: Sequence[str] = ("method",)
) -> pd.DataFrame:
    """Return a table of held-out fits in which the fixed scores rank all samples.

    A score that was never fitted gets its row here, and one that only ranks loses its errors. This
    is for studies without covariates. With them, every row is a model that holds them too.
    """
    fixed = fixed[~fixed["method"].isin([BASELINE.name, *RIVALS])].set_index(list(keys))
    fitted = table.set_index(list(keys))
    ranking = fixed.drop(columns=["size", "genes_to_measure"], errors="ignore")
    merged = ranking.combine_first(fitted).combine_first(fixed)
    columns = list(dict.fromkeys([*fitted.columns, *fixed.columns]))
    merged = merged.loc[fitted.index.union(fixed.index, sort=False), columns].reset_index()
    only_ranks = merged["method"].isin([row.name for row in rows.fixed if row.only_ranks])
    merged.loc[only_ranks, merged.columns.str.match(_OF_ERRORS)] = np.nan
    places = {method.name: place for place, method in enumerate(rows.methods)}
    order = merged["method"].map(places | {RANDOM_GENES: len(places)}).ffill()
    return merged.iloc[np.argsort(order.to_numpy(), kind="stable")].reset_index(drop=True)
