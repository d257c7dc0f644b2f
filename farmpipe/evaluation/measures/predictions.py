"""Predictions for samples that a method was not trained on, and their rows in stored tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.fits.classes import from_rows
from farmpipe.core.outcomes import Outcome
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import HELD_OUT, HeldOutFacts


@dataclass(frozen=True)
class Predictions:
    """A row for each split and test sample. A validation cohort is a single split.

    A model's intercept follows its training samples, and so leans away from its test samples.
    Pooled over splits, raw scores would make a model without signal look worse than chance.
    `typical` and `gene_score`, from `Model.breakdown`, let whatever pools them take that lean out.
    With K classes, those two, `score` and `predicted` have a column for each.
    """

    split: Indices
    sample: Indices
    observed: Floats
    weight: Floats
    score: Floats
    predicted: Floats
    typical: Floats
    gene_score: Floats
    high_risk: Mask

    def by_target(self) -> list["Predictions"]:
        """Return the predictions of each score: these, or each class's against the rest."""
        if self.score.ndim == 1:
            return [self]
        return [
            replace(
                self,
                observed=1.0 * (self.observed == code),
                score=self.score[:, code],
                predicted=self.predicted[:, code],
                typical=self.typical[:, code],
                gene_score=self.gene_score[:, code],
            )
            for code in range(self.score.shape[1])
        ]

    def of_split(self, split: int) -> "Predictions":
        """Return those of one split, or of one left-out cohort."""
        return Predictions(**{name: rows[self.split == split] for name, rows in vars(self).items()})

    def by_sample(self, values: Floats | Mask) -> Floats:
        """Return each sample's mean over the splits that held it out, in the order of `samples`."""
        if values.ndim > 1:
            return np.column_stack([self.by_sample(column) for column in values.T])
        counts = np.bincount(self.sample)
        return np.bincount(self.sample, values)[counts > 0] / counts[counts > 0]

    def of_rows(self, codes: Indices | None) -> Indices | None:
        """Return each row's code from those of the cohort's samples, if they have any."""
        return None if codes is None else codes[self.sample]

    @property
    def samples(self) -> Indices:
        """The samples that were held out at all."""
        return np.flatnonzero(np.bincount(self.sample))

    def standard_error(self, losses: Floats, groups: Indices) -> float:
        """Return that of the weighted mean loss, as the cohort's groups are drawn at random."""
        weights = self.by_sample(self.weight)
        weighted = self.by_sample(self.weight * losses)
        residuals = weighted - weights * weighted.sum() / weights.sum()
        return float(np.linalg.norm(np.bincount(groups[self.samples], residuals)) / weights.sum())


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
            positions, table = table.groupby("method").indices, table.drop(columns="method")
            for position, method in enumerate(batch.facts["methods"]):
                by_method.setdefault(method, []).append(table.iloc[positions.get(position, [])])
    return {
        name: {
            method: pd.concat(rows).sort_values("split", kind="stable")
            for method, rows in by_method.items()
        }
        for name, by_method in parts.items()
    }


def stacked(label: str, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack the parts, with a first column `label` that holds each one's key."""
    if not parts:
        return pd.DataFrame()
    return pd.concat(parts, names=[label]).reset_index(level=label).reset_index(drop=True)
