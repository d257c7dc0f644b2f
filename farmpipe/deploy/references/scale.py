"""Check whether new samples' values and scores are on the scale of the training cohort.

With z = (value − training mean) / training SD for each gene, a sample has three indicators:

- level: its median z, which a shift or a missing logarithm moves;
- spread: log2 of its median |z − level|, which another base of logarithm moves;
- balance: the spread of the genes with a small training SD less that of the others, which
  z-scoring moves even where the values were log ratios.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask, PerScore
from farmpipe.core.rows import evenly_spaced, means_and_sds, medians, varying

MOST_GENES = 1000
"""Enough for steady medians, and few enough to keep the model file small."""
_MOST_MISSING_SHARE = 0.5
"""A gene that is missing this often is no part of the reference."""
_MANY_SAMPLES = 10
"""The new samples' means and SDs are judged only if there are so many. Set by trial."""
_LEAST_GENES = np.array([1, 8, 100])
"""For each indicator, the fewest measured genes from which it is computed."""
_HARMLESS = np.array([1.0, 0.65, 0.45])
"""For each indicator, a change that batches on one scale can show, and that is never refused."""
_QUANTILES = (0.0, 0.02, 0.16, 0.5, 0.84, 0.98, 1.0)
"""The extremes, the median, and what would lie 1 and 2 SDs from it under a normal distribution."""
_LOG_OFFSET = 0.01
"""Keeps the logarithm of a distance finite where most counts are 0."""

# These limits were set by trial.
_SDS_FOR_ONE = 5.0
"""How far one sample's indicator may lie from the centre, in SDs over the training samples."""
_SDS_FOR_MANY = 1.5
"""The same for the median of very many samples, which may all share a batch effect."""
_ODD_SAMPLE_MARGIN = 1.5
"""One sample among others may lie this many times as far off, since a file has many chances."""
_Z_SCORED_MEAN = 0.5
"""The typical z-scored gene has a mean within this of 0."""
_Z_SCORED_RATIO = 2
"""In z-scored genes, the log SD is this many times as far from its training value as from 0."""
_Z_SCORED_CHANGE = 0.25
"""The log SD must also have changed by this much, as z-scoring leaves an SD near 1 as it is."""
_OTHER_UNIT = 2.7
"""Platforms differ less than this in a gene's SD, and log10 differs from log2 by 3.3."""
_SCORE_MARGIN = 0.5
"""A file's median score may lie beyond the training range by this share of the range's width."""
_ODD_SCORE_MARGIN = 0.75
"""The same for one sample among others, since a file has many chances."""


@dataclass(frozen=True)
class ScaleReference:
    """What the training samples looked like on some genes. It holds no sample's values."""

    genes: list[str]
    mean: Floats
    spread: Floats
    quantiles: Floats
    """(7, 3) the `_QUANTILES` of each indicator over the training samples."""

    def objection(self, values: Floats) -> str | None:
        """Say why these (genes, n) values are plainly on another scale, if they are.

        The samples' median indicator must be unlike the training samples' and far from their
        centre.
        """
        count = values.shape[1]
        indicators = _indicators(values, self.mean, self.spread)
        least, rare_low, low, centre, high, rare_high, most = self.quantiles
        sd = (high - low) / 2
        typical = medians(indicators.T)
        sds = _SDS_FOR_MANY + (_SDS_FOR_ONE - _SDS_FOR_MANY) / np.sqrt(count)
        allowed = np.maximum(_HARMLESS, sd * sds)
        usual = (rare_low, rare_high) if count >= _MANY_SAMPLES else (least, most)
        off = (abs(typical - centre) > allowed) & ((typical < usual[0]) | (typical > usual[1]))
        if off.any():
            return "The samples " + _describe(typical - centre, off)
        return None

    def odd_samples(self, values: Floats) -> Mask:
        """Mark the samples that lie, each by itself, much further off than `objection` asks."""
        indicators = _indicators(values, self.mean, self.spread)
        least, _, low, centre, high, _, most = self.quantiles
        allowed = _ODD_SAMPLE_MARGIN * np.maximum(_HARMLESS, _SDS_FOR_ONE * (high - low) / 2)
        off = (abs(indicators - centre) > allowed) & ((indicators < least) | (indicators > most))
        return off.any(axis=1)

    def vary_alike(self, values: Floats) -> bool:
        """Return whether a typical gene has about its training SD, or too few samples to tell."""
        if values.shape[1] < _MANY_SAMPLES:
            return True
        change = medians((means_and_sds(values)[1] / self.spread)[None])[0]
        return bool(1 / _OTHER_UNIT < change < _OTHER_UNIT)

    def look_z_scored(self, values: Floats) -> bool:
        """Return whether means are near 0, and SDs far nearer to 1 than to the training SDs."""
        if values.shape[1] < _MANY_SAMPLES:
            return False
        mean, spread = means_and_sds(values)
        varies = spread > 0
        if varies.sum() < _LEAST_GENES[1] or np.median(abs(mean[varies])) > _Z_SCORED_MEAN:
            return False
        from_one = abs(np.log(spread[varies])).mean()
        from_training = abs(np.log(spread[varies] / self.spread[varies])).mean()
        return from_training > max(_Z_SCORED_RATIO * from_one, _Z_SCORED_CHANGE)


class ScoreRange(NamedTuple):
    """The scores that the genes gave in training, with covariates at their means."""

    low: PerScore
    high: PerScore

    @classmethod
    def of(cls, score: Floats) -> "ScoreRange":
        return cls(score.min(axis=0), score.max(axis=0))

    @property
    def width(self) -> PerScore:
        return self.high - self.low

    @property
    def limits(self) -> tuple[PerScore, PerScore]:
        """The scores beyond which a sample is one of `odd_samples`."""
        margin = _ODD_SCORE_MARGIN * self.width
        return self.low - margin, self.high + margin

    def objection(self, score: Floats) -> str | None:
        """Say that the median score lies far outside, if it does."""
        median = np.median(score, axis=0, keepdims=True)
        if not (is_beyond := self._beyond(median, _SCORE_MARGIN)).any():
            return None
        typical, low, high = (np.ravel(each)[is_beyond.argmax()] for each in (median, *self))
        return (
            f"A typical score is {typical:.3g}, far outside the training range of {low:.3g} to "
            f"{high:.3g}"
        )

    def odd_samples(self, score: Floats) -> Mask:
        """Mark the scores that lie, each by itself, further out than `objection` asks."""
        return np.count_nonzero(self._beyond(score, _ODD_SCORE_MARGIN), axis=1) > 0

    def _beyond(self, score: Floats, margin: float) -> Mask:
        """Return (n, scores) marks. A class that has no gene has no range to leave."""
        is_beyond = abs(score - (self.low + self.high) / 2) > (0.5 + margin) * self.width
        return np.reshape(is_beyond & (self.width > 0), (len(score), -1))


def scale_reference(expression: Floats, genes: list[str]) -> ScaleReference | None:
    """Summarise evenly spaced rows of (genes, n) training values; None if none of them varies."""
    rows = evenly_spaced(np.arange(len(genes)), MOST_GENES)
    values = expression[rows].astype(np.float64)
    usable = usable_rows(values)
    if not len(usable):
        return None
    values = values[usable]
    mean, spread = means_and_sds(values)
    quantiles = [
        np.quantile(indicator[~np.isnan(indicator)], _QUANTILES)
        if not np.isnan(indicator).all()
        else np.full(len(_QUANTILES), np.nan)
        for indicator in _indicators(values, mean, spread).T
    ]
    return ScaleReference(
        [genes[row] for row in rows[usable]], mean, spread, np.transpose(quantiles)
    )


def level_reference(values: Floats, genes: list[str], least_sd: Floats) -> ScaleReference | None:
    """Summarise the level alone of some (genes, n) values, which may be too alike for the rest."""
    rows = evenly_spaced(usable_rows(values), MOST_GENES)
    if not len(rows):
        return None
    mean, spread = means_and_sds(values[rows])
    spread = np.fmax(spread, least_sd[rows])
    quantiles = np.full((len(_QUANTILES), len(_LEAST_GENES)), np.nan)
    quantiles[:, 0] = np.nanquantile(_indicators(values[rows], mean, spread)[:, 0], _QUANTILES)
    return ScaleReference([genes[row] for row in rows], mean, spread, quantiles)


def usable_rows(values: Floats) -> Indices:
    """Return the genes that vary and are mostly known, as a reference needs them."""
    return np.flatnonzero((np.isnan(values).mean(axis=1) < _MOST_MISSING_SHARE) & varying(values))


def _indicators(values: Floats, mean: Floats, spread: Floats) -> Floats:
    """Return (n, 3): each sample's level, spread and balance; NaN where it has too few genes."""
    z = (values.T - mean) / spread
    level = medians(z)
    distance = np.log2(abs(z - level[:, None]) + _LOG_OFFSET)
    steady = spread <= np.median(spread)
    balance = medians(distance[:, steady]) - medians(distance[:, ~steady])
    indicators = [level, medians(distance), balance]
    measured = np.count_nonzero(~np.isnan(z), axis=1)
    return np.where(measured[:, None] >= _LEAST_GENES, np.transpose(indicators), np.nan)


def _describe(change: Floats, off: Mask) -> str:
    level, spread, _ = change
    if off[0]:
        side = "above" if level > 0 else "below"
        return f"lie {abs(level):.1f} SD {side} the training cohort on a typical gene"
    if off[1]:
        return f"are {2**spread:.2g} times as far from the training means as training samples are"
    return "have genes whose spreads do not follow those of the training cohort"
