"""Build long data frames from their parts."""

from collections.abc import Mapping

import pandas as pd


def stacked(label: str, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack the parts, with a first column `label` that holds each one's key."""
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, names=[label]).reset_index(level=label).reset_index(drop=True)
