"""The signature's expression in every sample."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex

from farmpipe.core.arrays import Floats
from farmpipe.core.rows import filled, means_and_sds, z_scores
from farmpipe.core.within import centred_within
from farmpipe.evaluation.testability import batch_word
from farmpipe.report.blocks import Figure
from farmpipe.report.charts import INK, LINE_HEIGHT, WIDEST, Pen, chart, name_rows
from farmpipe.report.data import ReportData, frame

_MOST_GENES = 30
_MOST_COLUMNS = 500
_CLIP = 2.5
"""The colours end at this many SDs, so that an outlier does not wash out the rest."""
_FEWEST_ROWS = 4
_LOW, _HIGH = "#2166ac", "#b2182b"
_EXPRESSION = LinearSegmentedColormap.from_list("expression", [_LOW, "white", _HIGH], 255)
_OUTCOME = LinearSegmentedColormap.from_list("outcome", ["#d5dade", INK])
"""The outcome is in greys, so that no class can be taken for a level of expression."""


def heat_map(study: ReportData) -> Figure | None:
    """Return the primary method's heat map, if it has a gene."""
    method, signature = study.primary, study.signature(study.primary)
    if signature.empty:
        return None
    signature = signature.fillna({"coefficient": 1.0})
    genes = _in_order(study, method, signature.head(_MOST_GENES))
    row_of = {gene: row for row, gene in enumerate(study.cohort.genes)}
    rows = [row_of[gene] for gene in signature["gene"]]
    expression, low_fill = study.cohort.data.expression[rows], study.screening.low_fill
    if low_fill is not None:
        expression = filled(expression, low_fill[rows])
    expression = centred_within(expression, study.outcome.batches)
    z = z_scores(expression, *means_and_sds(expression))
    score, outcome = signature["coefficient"].to_numpy() @ z, study.outcome.value
    z = z[signature.index.get_indexer(genes.index)]
    if study.words.ordered_by_outcome:
        order = np.lexsort([score, outcome])
    else:
        order = np.argsort(score, kind="stable")
    axes = _draw(study, list(study.gene_names(genes["gene"]).values()), z[:, order], outcome[order])
    arranged = "any positive weights are at the top"
    if study.classes:
        arranged = "the genes are grouped by the class that they raise most"
        axes.vlines(np.bincount(outcome.astype(int)).cumsum()[:-1], -0.5, len(genes) + 0.5, "white")
    caption = (
        "A column is a sample, under a strip that shows its outcome. Red is above the gene's mean "
        f"and blue below it; {arranged}."
    )
    if not study.given or study.evaluation.facts["is_best_of_sets"]:
        caption += " These samples chose the genes, so the pattern is clearer than in new ones."
    if study.outcome.batches is not None:
        caption += f" Genes are centred within each {batch_word(study.cohort)}."
    if low_fill is not None:
        caption += " Values that were not detected are drawn as the gene's lowest."
    if len(signature) > _MOST_GENES:
        caption += f" Of {len(signature):,} genes, the {_MOST_GENES} first by weight are shown."
    if len(outcome) > _MOST_COLUMNS:
        caption += " Neighbouring samples are averaged."
    return Figure("heat_map", f"Expression of the genes of {study.label(method)}", caption, axes)


def _in_order(study: ReportData, method: str, genes: pd.DataFrame) -> pd.DataFrame:
    rows = frame(study.evaluation, "signature", method=method).fillna({"coefficient": 1.0})
    by_score = study.by_score(rows, "gene", "coefficient").loc[genes["gene"]].to_numpy()
    return genes.iloc[np.lexsort([-by_score.max(axis=1), by_score.argmax(axis=1)])]


def _draw(study: ReportData, genes: list[str], z: Floats, outcome: Floats) -> Axes:
    """Draw the genes' z-scores under a strip of the outcome. The samples are already in order."""
    greys = _OUTCOME(np.linspace(0, 1, len(study.words.shades)))
    key = [
        *(
            Pen(name, to_hex(grey), "-", 6)
            for name, grey in zip(study.words.shades, greys, strict=True)
        ),
        Pen(f"−{_CLIP} SD", _LOW, "-", 6),
        Pen(f"+{_CLIP} SD", _HIGH, "-", 6),
    ]
    height = LINE_HEIGHT * (max(len(genes), _FEWEST_ROWS) + 3.5)
    axes = chart(f"Samples, {study.words.sample_order}", key=key, width=WIDEST, height=height)
    level = (outcome - outcome.min()) / (np.ptp(outcome) or 1)
    colours = [_OUTCOME(_pooled(level[None])), _EXPRESSION(0.5 + _pooled(z) / (2 * _CLIP))]
    extent = (0, len(outcome), len(genes) + 0.5, -0.5)
    axes.imshow(np.vstack(colours), extent=extent, aspect="auto", interpolation="none")
    axes.axhline(0.5, color="white", linewidth=3)
    name_rows(axes, [study.cohort.outcome_name, *genes])
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    return axes


def _pooled(values: Floats) -> Floats:
    """Average neighbouring columns, so that a large cohort makes no large image."""
    n = values.shape[1]
    edges = np.linspace(0, n, min(n, _MOST_COLUMNS) + 1).round().astype(int)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)
