"""Judging from the shape of a matrix's values whether they are logs, intensities or counts."""

import numpy as np

from farmpipe.cohorts.values.cycles import check_no_wells, implied_scale, read_cycles
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.rows import evenly_spaced, means_and_sds, medians, quantiles, varying
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import name_key

_GLANCE_GENES = 5000
_GLANCE_SAMPLES = 100
"""So many genes and samples show the scale as well as all would, at a fixed cost."""
_FEWEST_VALUES = 100
"""So few values show no shape, and can all be whole numbers by accident."""

_LARGEST_LOG = 40.0
"""No instrument measures 2 to this power."""
_STRAY_SHARE = 0.001
"""Up to this share of large values are typing errors or codes, and say nothing of the scale."""
_SKEW = 2
_REACH = 10
"""Unlogged values are large `_SKEW` times more often than they are far below zero. Where a
background was subtracted they may not be, but then reach this many times further up than down."""

_TAIL_GENES = 300
"""With fewer genes above zero, the top hundredth of the values is one or two genes."""
_LONGEST_LOG_TAIL = 2.2
"""The tail is (99th − 90th percentile) / (90th − 50th). It is 0.8 for normal values, up to 1.5 in
real logs, and 3 or more in unlogged values."""
_HIGH_LOG = 20.0
_WIDEST_LOGS = 4.0
"""Logs whose 99% quantile is high, as in proteomics, have a median within this factor of it."""
_LEAST_RISE = 1.5
"""If the 90th percentile is under this times the median, a long tail only holds outliers."""

_TOP_SHARE = 0.1
_FEWEST_TOP_GENES = 5
"""The most expressed genes show the scale best, since log(1 + x) is nearly x for the others."""
_FEWEST_SAMPLES = 20
"""Fewer samples do not show the skewness or the variance of a gene."""
_MOST_LOG_LEAN = 1.4
"""A gene's lean is (90th − 50th percentile) / (50th − 10th). It is 1 in logs, and this much where
unlogged values vary by 27%."""
_MOST_LOG_RANGE = 2.0
"""A gene's 90th percentile divided by its 10th. Unlogged values give about 2, and logs far less."""
_LEAST_DISPERSION = 0.9
"""The variance over the mean is at least 1 for counts, and far less for top genes of rounded
logs."""
_LARGEST_CODE = 2
"""Whole numbers up to this are genotypes or marks."""

_RATIO_SLACK = 2.0
_LOWEST_RATIO = 0.3
_LEAST_RATIO_LEAN = 1.7
"""Two-colour ratios have a median within this factor of 1, a 10% quantile above this share of it,
and this lean. Logs of low values lean too, but come much closer to zero."""

_UNEVEN_DEPTH = 1.5
_DEPTH_OF_READS_ONLY = 3.0
"""Large libraries of reads are often the first of these times the size of small ones. Normalised
values never reach the second."""
_TOTALS_OF_READS = 3e6, 1e9
"""TPM, CPM and FPKM sum to about a million at most, and the intensities of proteins to more."""
_LEAST_ROUNDED_SHARE = 0.005
_WHOLE_EXCESS = 5
"""Estimated counts are whole where reads map uniquely, this many times more often than they
end in another digit, which is taken to be at least that share."""

_SHARES = "scaledestimate"
"""Firehose's name for each gene's share of the transcripts, which is TPM over a million."""
_FEWEST_SHARES = 10
_WHOLE_TRANSCRIPTOME = 1000
"""A file of so many genes may lack half of the total, as Firehose's lack the unknown genes."""
_SUMMED_SAMPLES = 10


def looks_unlogged(matrix: WorkingMatrix, samples: Indices) -> bool:
    """Tell whether the values are too large for logs, or have the shape of unlogged ones."""
    return _is_unlogged(_glance(matrix, samples))


def likely_scale(matrix: WorkingMatrix, samples: Indices) -> str | None:
    """Guess a scale to offer the user, or return None for values that look logged."""
    if implied := implied_scale(matrix):
        return implied
    if _are_shares(matrix):
        return "linear"
    if not looks_unlogged(matrix, samples):
        return None
    return "counts" if _are_reads(matrix, samples) else "linear"


def shares_per_million(matrix: WorkingMatrix, scale: str | None) -> list[str]:
    """Multiply shares of 1 on the scale `linear`, in place, as log2(x + 1) would not log them."""
    if scale != "linear" or not _are_shares(matrix):
        return []
    matrix.values *= 1e6
    text = "The values are shares of 1, and are multiplied by a million, as in TPM."
    return [Assumption("shares", text, "scale: as_is")]


def check_scale(matrix: WorkingMatrix, samples: Indices, scale: str | None) -> list[str]:
    """Refuse a scale that the values contradict, and return notes on one that they put in doubt.

    On the scale `ct`, undetermined wells get their value here.
    """
    if scale == "ct":
        return read_cycles(matrix, samples)
    check_no_wells(matrix)
    glance, setting = _glance(matrix, samples), matrix.source.key("scale")
    values, is_unlogged = _known(glance), _is_unlogged(glance)
    span = f"{values.min(initial=np.inf):g} to {values.max(initial=-np.inf):g}"
    if scale is None and _are_shares(matrix):
        raise matrix.source.fault(
            f"values from {span} are shares of each sample's total, and not logged. Set {setting} "
            "to linear, or to as_is to use them as they are."
        )
    if scale is None and is_unlogged:
        raise matrix.source.fault(
            f"values from {span} do not look logged. Set {setting} to counts (RNA-seq reads), "
            "linear (intensities, TPM or FPKM) or log (to use them as they are)."
        )
    if scale == "counts" and not is_unlogged and (values % 1 != 0).any():
        raise matrix.source.fault(
            f"fractions from {span} look logged, not like counts. Set {setting} to log, or "
            "to ct for qPCR cycles."
        )
    if scale in ("log", "as_is") and implied_scale(matrix):
        return [f"qPCR cycles are used as they are, as the scale is {scale}: higher means less."]
    if scale == "linear" and not is_unlogged:
        return [f"Values from {span} may be logged already, yet the scale is linear."]
    if scale in ("log", "as_is") and is_unlogged:
        return [f"Values from {span} are used as they are, because the scale is {scale}."]
    if scale == "linear" and (values < 0).any():
        return [f"Negative intensities (about {(values < 0).mean():.1%}) are taken as 0."]
    return []


def scale_warnings(matrix: WorkingMatrix, samples: Indices, scale: str) -> list[str]:
    """Warn of counts of uneven depth under the scale `linear`, which does not normalise."""
    if scale != "linear" or likely_scale(matrix, samples) != "counts":
        return []
    ratio = _depth_ratio(_glance(matrix, samples))
    if ratio < _UNEVEN_DEPTH:
        return []
    return [
        f"The values look like read counts, and large libraries are {ratio:.1f} times the size of "
        f"small ones. The scale linear does not correct for that. "
        f"Set {matrix.source.key('scale')} to counts."
    ]


def _are_shares(matrix: WorkingMatrix) -> bool:
    """Recognise values that sum to 1 in each sample, or whose name says that they do."""
    values = matrix.values[:, evenly_spaced(np.arange(len(matrix.samples)), _SUMMED_SAMPLES)]
    if ((values < 0) | (values > 1)).any():
        return False
    total, least = np.median(np.nansum(values, axis=0)), 0.99
    if len(values) >= _WHOLE_TRANSCRIPTOME:
        least = 0.5
    is_whole = len(values) >= _FEWEST_SHARES and least < total < 1.01
    return bool(is_whole) or name_key(matrix.quantity) == _SHARES


def _glance(matrix: WorkingMatrix, samples: Indices) -> Floats:
    genes = evenly_spaced(np.arange(len(matrix.genes)), _GLANCE_GENES)
    return matrix.values[np.ix_(genes, evenly_spaced(samples, _GLANCE_SAMPLES))]


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _is_unlogged(values: Floats) -> bool:
    known = _known(values)
    high, low = (known > _LARGEST_LOG).sum(), (known < -_LARGEST_LOG).sum()
    if high > _STRAY_SHARE * known.size and (high > _SKEW * low or _reaches_up(known)):
        return True
    if known.size <= _FEWEST_VALUES or (known < 0).any():
        return False
    if _has_long_tail(values):
        return True
    if (known % 1 == 0).all():
        return bool(known.max() > _LARGEST_CODE) and _varies_like_counts(values)
    return _has_skewed_genes(values) or _are_ratios(values)


def _reaches_up(known: Floats) -> bool:
    bottom, top = np.quantile(known, [_STRAY_SHARE, 1 - _STRAY_SHARE])
    return bool(top > -_REACH * bottom)


def _has_long_tail(values: Floats) -> bool:
    """Tell whether the values above zero reach further up than logs do."""
    is_positive = values > 0
    if not is_positive.any():
        return False
    median, high, top = np.quantile(values[is_positive], [0.5, 0.9, 0.99])
    if top > max(_HIGH_LOG, _WIDEST_LOGS * median):
        return True
    if np.count_nonzero(is_positive.any(axis=1)) < _TAIL_GENES or high < _LEAST_RISE * median:
        return False
    return bool(top - high > _LONGEST_LOG_TAIL * (high - median))


def _are_ratios(values: Floats) -> bool:
    """Tell whether the values lie around 1, clear of zero, and lean as unlogged ratios do."""
    known = _known(values)
    if len(values) < _TAIL_GENES or known.min() == 0:
        return False
    low, median, high = np.quantile(known, [0.1, 0.5, 0.9])
    around_one = 1 / _RATIO_SLACK < median < _RATIO_SLACK and low > _LOWEST_RATIO * median
    has_floor = known.min() > low / _RATIO_SLACK  # As logs do whose low genes were filtered out.
    leans = high - median > _LEAST_RATIO_LEAN * (median - low)
    return bool(around_one and leans and not has_floor)


def _top_genes(values: Floats) -> Floats:
    """Return the rows with the highest means, or none if genes or samples are too few to judge."""
    values = values[varying(values)]
    if len(values) < _FEWEST_TOP_GENES or values.shape[1] < _FEWEST_SAMPLES:
        return values[:0]
    count = max(int(_TOP_SHARE * len(values)), _FEWEST_TOP_GENES)
    return values[np.argsort(means_and_sds(values)[0])[-count:]]


def _varies_like_counts(values: Floats) -> bool:
    top = _top_genes(values)
    if not len(top):
        return bool(np.quantile(_known(values), 0.99) > _HIGH_LOG)
    mean, sd = means_and_sds(top)
    return bool((sd**2).sum() > _LEAST_DISPERSION * mean.sum())


def _has_skewed_genes(values: Floats) -> bool:
    """Tell whether the top genes lean to the right, though they are far enough from zero not to."""
    top = _top_genes(values)
    if not len(top):
        return False
    low, median, high = quantiles(top, [0.1, 0.5, 0.9])
    leans = high - median > _MOST_LOG_LEAN * (median - low)
    is_wide = (low > 0) & (median >= 1) & (high > _MOST_LOG_RANGE * low)
    return bool(2 * np.count_nonzero(leans & is_wide) > len(top))


def _are_reads(matrix: WorkingMatrix, samples: Indices) -> bool:
    """Tell counts, whole or estimated, from unlogged values that are normalised already."""
    values = _glance(matrix, samples)
    known = _known(values)
    if (known < 0).any():
        return False
    fractions = known[known > 0] % 1
    total = np.median(np.nansum(values, axis=0)) * len(matrix.genes) / len(values)
    if not fractions.any():
        # Proteins' intensities are whole too, but sum to more, and are missing in place of 0.
        return bool(total < _TOTALS_OF_READS[1] or (known == 0).any())
    if (known == 0).any() and _TOTALS_OF_READS[0] < total < _TOTALS_OF_READS[1]:
        return True
    by_rounding = max(np.isclose(fractions, 0.7).mean(), _LEAST_ROUNDED_SHARE)
    if (fractions == 0).mean() > _WHOLE_EXCESS * by_rounding:
        return _depth_ratio(values) > _UNEVEN_DEPTH
    return _depth_ratio(values) > _DEPTH_OF_READS_ONLY


def _depth_ratio(values: Floats) -> float:
    """Return the ratio of the 90% to the 10% quantile of the samples' totals.

    A few genes can sway a total, so the ratio is no more than a typical high gene also shows.
    """
    totals = np.nansum(values, axis=0)
    means = means_and_sds(values)[0]
    high = means >= np.median(means[means > 0])
    typical = medians((values[high] / means[high, None]).T)
    small, large = quantiles(np.array([totals, typical]), [0.1, 0.9])
    return float(np.min(large[small > 0] / small[small > 0])) if small[0] > 0 else 1.0
