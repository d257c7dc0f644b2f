"""The signature's expression in every sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from farmpipe.core.arrays import Floats
from farmpipe.core.rows import filled, means_and_sds, z_scores
from farmpipe.core.within import centred_within
from farmpipe.evaluation.testability import batch_word
from farmpipe.report.blocks import Figure
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.labels import shortened, text_width
from farmpipe.report.plot import FAINT, INK, WIDEST, Pen, Plot

_MOST_GENES = 30
_MOST_COLUMNS = 500
_CLIP = 2.5
"""In SDs. The colours end here, so that an outlier does not wash out the rest."""
_ROW_HEIGHT = 12
_FEWEST_ROWS = 4
_WIDEST_LABEL = 115
_LOW, _HIGH = "#2166ac", "#b2182b"


def heat_map(study: ReportData) -> Iterator[Figure]:
    """Yield the primary method's heat map, if it has a gene."""
    method, signature = study.primary, study.signature(study.primary)
    if signature.empty:
        return
    genes = _in_order(study, method, signature.head(_MOST_GENES))
    row_of = {gene: row for row, gene in enumerate(study.cohort.genes)}
    rows = [row_of[gene] for gene in genes["gene"]]
    expression, low_fill = study.cohort.data.expression[rows], study.screening.low_fill
    if low_fill is not None:
        expression = filled(expression, low_fill[rows])
    expression = centred_within(expression, study.outcome.batches)
    z = z_scores(expression, *means_and_sds(expression))
    score, outcome = genes["coefficient"].to_numpy() @ z, study.outcome.value
    if study.words.ordered_by_outcome:
        order = np.lexsort([score, outcome])
    else:
        order = np.argsort(score, kind="stable")
    strip = _strip(study, outcome[order])
    cells = _colours(_pooled(z[:, order]), [-_CLIP, 0, _CLIP], [_LOW, "white", _HIGH])
    plot = _frame(study, list(study.gene_names(genes["gene"]).values()))
    plot.image(np.vstack([strip, cells]))
    plot.lines([([0, 1], [0.5, 0.5])], [Pen("", "white", "-", 3)])
    arranged = "the positive coefficients are at the top"
    if study.classes:
        arranged = "the genes are grouped by the class that they raise most"
        borders = np.cumsum(np.bincount(outcome.astype(int)))[:-1] / len(outcome)
        plot.lines([([x, x], [-1, len(genes) + 1]) for x in borders], [Pen("", "white", "-", 1)])
    caption = (
        "A column is a sample, under a strip that shows its outcome. Red is above the gene's mean "
        f"and blue below it; {arranged}. These samples chose the genes, so the pattern looks "
        "clearer than it would in new ones."
    )
    if study.outcome.batches is not None:
        caption += f" Genes are centred within each {batch_word(study.cohort)}."
    if low_fill is not None:
        caption += " Values that were not detected are drawn as the gene's lowest."
    if len(signature) > _MOST_GENES:
        caption += f" The {_MOST_GENES} largest of {len(signature):,} coefficients are shown."
    if len(outcome) > _MOST_COLUMNS:
        caption += " Neighbouring samples are averaged."
    yield Figure("heat_map", f"Expression of the genes of {study.label(method)}", caption, plot)


def _in_order(study: ReportData, method: str, genes: pd.DataFrame) -> pd.DataFrame:
    rows = study.frame(study.evaluation, "signature", method=method)
    by_score = study.by_score(rows, "gene", "coefficient").loc[genes["gene"]].to_numpy()
    return genes.iloc[np.lexsort([-by_score.max(axis=1), by_score.argmax(axis=1)])]


def _strip(study: ReportData, outcome: Floats) -> np.ndarray:
    """Return the row of colours that shows the ordered samples' outcomes."""
    if study.classes:
        colours = [study.class_pen(name).colour for name in study.classes]
        return _colours(_pooled(outcome[None]).round(), list(range(len(colours))), colours)
    level = (outcome - outcome.min()) / (np.ptp(outcome) or 1)
    return _colours(_pooled(level[None]), [0, 1], [FAINT, INK])


def _frame(study: ReportData, genes: list[str]) -> Plot:
    """Return the plot with its key and its row labels, before the image is drawn."""
    key = [
        *(
            map(study.class_pen, study.classes)
            if study.classes
            else map(Pen, study.words.ends, (FAINT, INK))
        ),
        Pen(f"−{_CLIP} SD", _LOW),
        Pen(f"+{_CLIP} SD", _HIGH),
    ]
    labels = [shortened(text, _WIDEST_LABEL) for text in (study.cohort.outcome_name, *genes)]
    plot = Plot(
        f"Samples, {study.words.sample_order}",
        key=[pen._replace(dashes="-", width=6) for pen in key],
        width=WIDEST,
        below=19,
        right=2,
        height=_ROW_HEIGHT * max(len(labels), _FEWEST_ROWS),
        left=10 + max(map(text_width, labels)),
    )
    plot.rows(labels)
    return plot


def _pooled(values: Floats) -> Floats:
    """Average neighbouring columns, so that a large cohort makes no large image."""
    n = values.shape[1]
    edges = np.linspace(0, n, min(n, _MOST_COLUMNS) + 1).round().astype(int)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def _colours(values: Floats, stops: list[float], colours: list[str]) -> np.ndarray:
    channels = np.transpose([to_rgb(colour) for colour in colours])
    rgb = np.stack([np.interp(values, stops, channel) for channel in channels], axis=-1)
    return (255 * rgb).round().astype(np.uint8)
