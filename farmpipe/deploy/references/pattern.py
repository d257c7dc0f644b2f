"""Check whether the genes of new samples lie as far apart as on the model's platform.

Every platform adds an offset of its own to each gene. Two things move a sample's genes without
that: its input amount, which moves all alike, and its biology, which moves a signature's genes
along their first principal axis. What is left of each gene without those two is compared with what
is left in training samples, so neither the input amount nor the case mix has a say. Several classes
do not lie along one axis, so there each sample is measured from the class that it is nearest to.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import evenly_spaced, means_and_sds, medians, ratio
from farmpipe.core.within import centred_within, members
from farmpipe.deploy.references.scale import usable_rows

_MOST_GENES = 200
"""Enough for a steady mean, and few enough for the axis to cost nothing."""
_FEWEST_GENES = 4
"""With fewer genes, next to nothing is left once the offset and the axis are removed."""
_REWEIGHTINGS = 6
"""Steps of Huber's fit, after which one wild gene no longer moves the others."""
_LEAST_SPREAD = 0.4
"""A gene's spread is at least this share of the median gene's, so that none fixes the fit alone."""
_MOST_PER_GENE = 4.0
"""One gene adds at most so many SDs to a distance. A platform moves most genes, and biology a
few."""
_WILD = 10.0
"""In SDs: a value this far off may be a failed well."""
_RARE_SHARE = 0.02
_TINY = 1e-9

# These limits were set by trial on held-out samples of real cohorts. Each is a distance over
# that of the median training sample.
_LIMIT_FOR_ONE = 2.2
_LIMIT_FOR_MANY = 1.1
"""The limit for the median of very many samples, which may all share a batch effect."""
_BEYOND_RARE = 1.25
"""The distances of a few genes scatter more, so the limit is also this far past the rare ones."""
_DOUBTFUL = 0.85
"""Samples past this share of the limit get a note, as do one or two in a hundred sound ones."""
_ODD_SAMPLE_MARGIN = 1.6
"""One sample among others may lie this many times as far off, since a file has many chances."""
_SHRUNK = 0.45
"""Samples this near to each other may be replicates. Many this near to the mean are in another
unit, such as log10."""
_PLAUSIBLE_GAINS = 0.5, 2.0
_PLAIN_GAIN = 5.5
"""An implausible slope counts only if it is also so many standard errors from 1."""
_MANY_SAMPLES = 10
_MANY_GENES = 8


@dataclass(frozen=True)
class PatternReference:
    """How some genes lie relative to each other on one platform. It holds no sample's values."""

    genes: list[str]
    mean: Floats
    axis: Floats
    """How far each gene moves for one SD along the first principal axis."""
    spread: Floats
    """Each gene's SD without the sample's offset and its place on the axis."""
    typical: float
    """The median distance of a training sample."""
    rare: float
    """The distance that all but `_RARE_SHARE` of them stay under."""
    most: float
    centres: Floats = field(default_factory=lambda: np.zeros((1, 1)))
    """(classes, genes) how far each of several classes lies from `mean`."""

    def objection(self, values: Floats) -> str | None:
        """Say that these (genes, n) values have offsets or a unit of their own, if they do."""
        count, left = values.shape[1], self._residuals(values)
        if self._share_of_limit(left) > 1:
            size = np.nanmedian(abs(medians(left) * self.spread))
            return (
                f"The genes lie differently relative to each other than on the model's platform "
                f"(a typical gene by {size:.2g} on the log scale)"
            )
        gain, is_plain = self._gain(values, left)
        if is_plain and not _PLAUSIBLE_GAINS[0] < gain < _PLAUSIBLE_GAINS[1]:
            return f"The genes' levels differ {gain:.2g} times as much as on the model's platform"
        distances = self._distances(self._residuals(values + (1 - gain) * self.mean[:, None]))
        is_judged = count >= _MANY_SAMPLES and len(self.genes) >= _MANY_GENES
        if is_judged and medians(distances[None]) < _SHRUNK * self.typical:
            return "The genes vary far less than on the model's platform"
        return None

    def is_reversed(self, values: Floats) -> bool:
        """Tell whether the values are of this platform with the opposite sign, and only so."""
        if not self.objection(values) or self.objection(-values):
            return False
        return self._gain(values, self._residuals(values))[0] < -_PLAUSIBLE_GAINS[0]

    def is_doubtful(self, values: Floats) -> bool:
        """Tell whether the values come near to an `objection`."""
        return self._share_of_limit(self._residuals(values)) > _DOUBTFUL

    def odd_samples(self, values: Floats) -> Mask:
        """Mark the samples that lie, each by itself, further off than `objection` asks."""
        limit = max(_ODD_SAMPLE_MARGIN * self._limit_for_one, _BEYOND_RARE * self.most)
        return self._distances(self._residuals(values)) > limit

    def wild_values(self, values: Floats) -> Mask:
        """Mark the single values that are far from what the sample's other genes suggest."""
        return abs(self._residuals(values)) > _WILD

    def on_platform_of(self, values: Floats) -> "PatternReference":
        """Return the reference for the platform of these samples, however few and alike they are.

        They give the means. The axis stays. So few samples may understate a gene's spread, so it
        changes at least as much as the typical gene's.
        """
        moved = replace(self, mean=means_and_sds(values)[0])
        for _ in range(_REWEIGHTINGS):  # Their mix of classes is no trait of the platform.
            of_class = self.centres[moved._nearest(values)[0]].T
            moved = replace(self, mean=means_and_sds(values - of_class)[0])
        change = means_and_sds(moved._residuals(values))[1]
        least = np.fmax(medians(change[None]), _TINY)
        return replace(moved, spread=self.spread * np.fmax(change, least))

    @property
    def _limit_for_one(self) -> float:
        return max(_LIMIT_FOR_ONE * self.typical, _BEYOND_RARE * self.rare)

    def _share_of_limit(self, residuals: Floats) -> float:
        """Return the distance of the median sample, over its limit for so many samples."""
        return float(self._distances(medians(residuals)[:, None])[0] / self._limit(residuals))

    def _limit(self, residuals: Floats) -> float:
        """Return how far the median of these samples may lie. Replicates of one count as one."""
        apart = medians(self._distances(residuals - medians(residuals)[:, None])[None])[0]
        count = 1 if apart < _SHRUNK * self.typical else residuals.shape[1]
        for_many = (_LIMIT_FOR_MANY * self.typical) ** 2
        return float(np.sqrt(for_many + (self._limit_for_one**2 - for_many) / count))

    def _gain(self, values: Floats, residuals: Floats) -> tuple[float, bool]:
        """Return the median sample's slope on the means, and whether it plainly differs from 1."""
        profile = medians(values - self.centres[self._nearest(values)[0]].T) / self.spread
        known = abs(medians(residuals)) < _WILD
        if known.sum() < _FEWEST_GENES:
            return 1.0, False
        others, mean = self._design.T[known], (self.mean / self.spread)[known]
        mean = mean - others @ np.linalg.lstsq(others, mean)[0]
        length = max(float(np.linalg.norm(mean)), _TINY)
        gain = float(mean @ profile[known]) / length**2
        limit = _PLAIN_GAIN * self._limit(residuals) / self._limit_for_one
        return gain, abs(gain - 1) * length > limit

    @property
    def _design(self) -> Floats:
        """(2, genes) what a sample's offset and its place on the axis add to the residuals."""
        return np.array([np.ones(len(self.genes)), self.axis]) / self.spread

    def _residuals(self, values: Floats) -> Floats:
        """Return, in units of `spread`, what each sample's offset and place on the axis leave."""
        return self._nearest(values)[1]

    def _nearest(self, values: Floats) -> tuple[Indices, Floats]:
        """Return each sample's nearest centre, and its residuals from that."""
        each = np.array([self._left(values, self.mean + centre) for centre in self.centres])
        nearest = np.nan_to_num([self._distances(left) for left in each]).argmin(axis=0)
        return nearest, each[nearest, :, np.arange(len(nearest))].T

    def _left(self, values: Floats, centre: Floats) -> Floats:
        z = (values - centre[:, None]) / self.spread[:, None]
        is_known, known = ~np.isnan(z), np.nan_to_num(z)
        design, weights = self._design, is_known.astype(np.float64)
        for _ in range(_REWEIGHTINGS):
            gram = np.einsum("ag,bg,gn->nab", design, design, weights) + _TINY * np.eye(2)
            fit = np.linalg.solve(gram, (design @ (weights * known)).T[..., None])[..., 0]
            left = known - (fit @ design).T
            weights = is_known / np.maximum(abs(left), 1.0)
        return np.where(is_known, left, np.nan)

    @staticmethod
    def _distances(residuals: Floats) -> Floats:
        """Return each sample's mean absolute residual; NaN where it has too few genes."""
        known = np.count_nonzero(~np.isnan(residuals), axis=0)
        total = np.nansum(np.minimum(abs(residuals), _MOST_PER_GENE), axis=0)
        return ratio(total, np.where(known >= _FEWEST_GENES, known, 0))


def pattern_reference(
    values: Floats, genes: list[str], outcome: Outcome
) -> PatternReference | None:
    """Summarise the (genes, n) training values; None if too few of the genes vary."""
    rows = evenly_spaced(np.arange(len(genes)), _MOST_GENES)
    rows = rows[usable_rows(values[rows])]
    if len(rows) < _FEWEST_GENES:
        return None
    values = values[rows].astype(np.float64)
    relative, centres = np.nan_to_num(without_sample_offsets(values)), np.zeros((1, 1))
    if outcome.scored_classes:
        classes = members(outcome.value.astype(int), len(outcome))
        centres = np.array([relative[:, samples].mean(axis=1) for samples in classes])
        relative = centred_within(relative, outcome.value.astype(int))
    sd = _floored(relative.std(axis=1))
    variances, axes = np.linalg.eigh((relative @ relative.T) / np.outer(sd, sd) / values.shape[1])
    axis = axes[:, -1] * np.sqrt(variances[-1]) * sd
    names, mean = [genes[row] for row in rows], means_and_sds(values)[0]
    rough = PatternReference(names, mean, axis, sd, typical=0, rare=0, most=0, centres=centres)
    reference = replace(rough, spread=_floored(sd * means_and_sds(rough._residuals(values))[1]))
    distances = reference._distances(reference._residuals(values))
    if not medians(distances[None])[0] > 0:
        return None
    typical, rare, most = np.nanquantile(distances, [0.5, 1 - _RARE_SHARE, 1]).tolist()
    return replace(reference, typical=typical, rare=rare, most=most)


def without_sample_offsets(values: Floats) -> Floats:
    """Return each value's deviation from its gene's mean, less its sample's mean deviation."""
    deviations = values - means_and_sds(values)[0][:, None]
    return deviations - means_and_sds(deviations.T)[0]


def _floored(sds: Floats) -> Floats:
    return np.maximum(sds, max(_LEAST_SPREAD * float(np.median(sds)), _TINY))
