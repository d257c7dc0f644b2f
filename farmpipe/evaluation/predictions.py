"""One method's predictions for samples that it was not trained on."""

from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask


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

    def by_sample(self, values: Floats | Mask) -> Floats:
        """Return each sample's mean over the splits that held it out, in the order of `samples`."""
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
