"""The signature's expression in every sample."""

from collections.abc import Iterator

import numpy as np
from matplotlib.colors import to_rgb

from farmpipe.core.arrays import Floats
from farmpipe.report.blocks import Figure
from farmpipe.report.data import ReportData, label
from farmpipe.report.labels import shortened, text_width
from farmpipe.report.plot import FAINT, INK, Pen, Plot

_MOST_GENES = 30
_MOST_COLUMNS = 500
_CLIP = 2.5
_LOW, _HIGH = "#2166ac", "#b2182b"


def heat_map(study: ReportData) -> Iterator[Figure]:
    method = next((m for m in (study.leader, *study.selectors) if study.signature(m)), None)
    if method is None:
        return
    signature = study.signature(method)
    genes = sorted(signature[:_MOST_GENES], key=lambda row: -row["coefficient"])
    row_of = {gene: row for row, gene in enumerate(study.cohort.genes)}
    z = z_scores(study.cohort.data.expression[[row_of[row["gene"]] for row in genes]])
    score = np.array([row["coefficient"] for row in genes]) @ z
    outcome = study.cohort.data.outcome.value
    order = (
        np.argsort(score, kind="stable")
        if study.kind == "survival"
        else np.lexsort([score, outcome])
    )
    level = (outcome - outcome.min()) / (np.ptp(outcome) or 1)
    strip = _colours(_pooled(level[None, order]), [0, 1], [FAINT, INK])
    cells = _colours(_pooled(z[:, order]), [-_CLIP, 0, _CLIP], [_LOW, "white", _HIGH])
    plot = _frame(study, list(study.gene_names(row["gene"] for row in genes).values()))
    extent = (0, 1, len(genes) + 0.5, -0.5)
    plot.axes.imshow(np.vstack([strip, cells]), aspect="auto", interpolation="none", extent=extent)
    plot.lines([([0, 1], [0.5, 0.5])], [Pen("", "white", "-", 3)])
    caption = (
        "Each gene is standardised; the positive coefficients are at the top. These samples chose "
        "the genes, so the pattern looks clearer than it would in new ones."
    )
    if signature[_MOST_GENES:]:
        caption += f" The {_MOST_GENES} largest of {len(signature):,} coefficients are shown."
    if len(outcome) > _MOST_COLUMNS:
        caption += " Neighbouring samples are averaged."
    yield Figure("heat_map", f"Expression of the genes of {label(method)}", caption, plot)


def _frame(study: ReportData, genes: list[str]) -> Plot:
    name = study.cohort.outcome_name
    ends, order = {
        "binary": (study.classes, "by class, and within it by the signature's score"),
        "continuous": ([f"Lowest {name}", f"Highest {name}"], "by outcome"),
        "survival": (study.classes, "by the signature's score"),
    }[study.kind]
    key = [Pen(ends[0], FAINT), Pen(ends[1], INK), Pen("−2.5 SD", _LOW), Pen("+2.5 SD", _HIGH)]
    labels = [shortened(text, 140) for text in (name, *genes)]
    plot = Plot(
        f"Samples, {order}",
        key=[pen._replace(width=6) for pen in key],
        width=625,
        below=19,
        height=10.5 * max(len(labels), 4),
        left=10 + max(map(text_width, labels)),
    )
    plot.rows(labels)
    plot.ticks("x", [], [])
    plot.axes.spines["bottom"].set_visible(False)
    return plot


def z_scores(expression: Floats) -> Floats:
    """Each row in SDs from its mean, with a missing value at the mean."""
    centred = expression - np.nanmean(expression, axis=1, keepdims=True, dtype=np.float64)
    return np.nan_to_num(centred / np.nanstd(centred, axis=1, keepdims=True))


def _pooled(values: Floats) -> Floats:
    """Means of neighbouring columns, so that a large cohort makes no large image."""
    n = values.shape[1]
    edges = np.linspace(0, n, min(n, _MOST_COLUMNS) + 1).round().astype(int)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def _colours(values: Floats, stops: list[float], colours: list[str]) -> np.ndarray:
    channels = np.transpose([to_rgb(colour) for colour in colours])
    rgb = np.stack([np.interp(values, stops, channel) for channel in channels], axis=-1)
    return (255 * rgb).round().astype(np.uint8)
