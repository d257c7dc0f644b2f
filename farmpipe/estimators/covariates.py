"""The `covariates` of a fit or a prediction, coded as the pipeline codes clinical columns."""

from typing import Any

import numpy as np
import pandas as pd

from farmpipe.cohorts.covariates import learn_covariate
from farmpipe.cohorts.sample_tables.clinical import MAX_LEVELS, encode
from farmpipe.config.covariates import CovariateSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Covariate
from farmpipe.core.text import listing
from farmpipe.estimators.weights import check_order
from farmpipe.readers.tables.frames import cells_of, frame_source, frame_table

_SOURCE = frame_source("covariates")


def named_columns(X: Any, covariates: Any) -> list[str]:
    """Return the columns of X that `covariates` names, or none if it holds the values itself."""
    names = [covariates] if isinstance(covariates, str) else covariates
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return []
    columns = X.columns if isinstance(X, pd.DataFrame) else ()
    absent = [name for name in names if name not in columns]
    if absent and len(names) != len(X):
        raise ValueError(f"covariates names {listing(absent)}, but X has no such column.")
    return [] if absent else list(names)


def as_frame(covariates: Any, X: Any, samples: int) -> pd.DataFrame:
    """Return a row for each row of X. Without covariates it has no columns."""
    if covariates is None or (isinstance(covariates, list | tuple) and not covariates):
        return pd.DataFrame(index=range(samples))
    frame = pd.DataFrame(covariates).infer_objects()
    if len(frame) != samples:
        raise ValueError(f"covariates has {len(frame)} rows for {samples} samples.")
    check_order(X, covariates=covariates)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise ValueError(f"covariates has {listing(map(str, repeated))} more than once.")
    return frame.astype({name: "Int8" for name, dtype in frame.dtypes.items() if dtype.kind == "b"})


def learn_coding(frame: pd.DataFrame) -> list[Covariate]:
    """Find each column's type and levels."""
    return [_learned(frame.iloc[:, [position]]) for position in range(frame.shape[1])]


def _learned(alone: pd.DataFrame) -> Covariate:
    """Code one column, which may be a fold's part of one with a rare value.

    So a constant number, and a pandas category that no sample has, are terms of weight 0.
    """
    values, (column,) = alone.iloc[:, 0], frame_table(alone, _SOURCE).columns.values()
    if isinstance(values.dtype, pd.CategoricalDtype):
        seen = set(column.cells)
        levels = sorted(cells_of(values.cat.categories), key=lambda level: level not in seen)
        if 1 < len(levels) <= MAX_LEVELS:
            return Covariate(column.name, tuple(levels))
    elif values.dtype.kind in "fiu" and values.nunique() == 1:
        return Covariate(column.name)
    return learn_covariate(column, cells_of(alone.index), CovariateSettings(column=column.name))


def coded(frame: pd.DataFrame, coding: list[Covariate]) -> Floats:
    """Return the (terms, samples) values. Columns are found by name, or else by position."""
    names, given = [covariate.column for covariate in coding], frame.shape[1]
    if not names:
        if given:
            raise ValueError("The estimator was fitted without covariates, and takes none now.")
        return np.empty((0, len(frame)))
    if not given:
        raise ValueError(
            f"The estimator was fitted with the covariates {listing(names)}, and needs them now "
            "too. Where they cannot be passed, as to a scorer, make them columns of X and name "
            "those: fit(X, y, covariates=['age'])."
        )
    if isinstance(frame.columns, pd.RangeIndex):
        if given != len(names):
            raise ValueError(f"covariates has {given} columns, and had {len(names)} in fit.")
        frame = frame.set_axis(names, axis=1)
    return encode(frame_table(frame, _SOURCE), cells_of(frame.index), coding).values
