"""The selected genes, and how far the selection can be trusted."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Folded, Row, Table, Text
from farmpipe.report.cells import count_cell, number_cell, share_cell
from farmpipe.report.data import ReportData, frame, records
from farmpipe.report.numbers import decimals, fixed
from farmpipe.report.sections.genes import association, evidence, gene_sets
from farmpipe.report.sections.genes.heat_map import heat_map

_MOST_GENES, _MOST_OF_OTHERS = 1000, 100
_MOST_FREQUENT = 10


def blocks(study: ReportData) -> Iterator[Block]:
    trust = "Without splits, it is unknown how far other samples would select the same genes."
    if study.is_evaluated:
        trust = (
            "A gene's selection frequency is the share of the splits that chose it too: one with "
            "a low share could be swapped for a correlated gene, or be there by chance."
        )
    if study.verdict.genes:
        yield Text(
            f"These are the genes that {study.label(study.primary)} selects on all samples. {trust}"
        )
    yield _signature(study, study.primary)
    yield heat_map(study)
    if study.methods[study.primary].is_assay:
        yield from _assay(study)
    yield from evidence.blocks(study)
    yield from association.blocks(study)
    yield from gene_sets.blocks(study)


def others(study: ReportData) -> Iterator[Block]:
    """Yield how stable each selection is, and the signatures of the other methods."""
    if study.is_evaluated:
        yield _stability(study)
        yield _most_frequent(study)
    for method in study.selectors:
        if method != study.primary:
            yield _signature(study, method)
    if not study.methods[study.primary].is_assay:
        yield from _assay(study)


def _assay(study: ReportData) -> Iterator[Block]:
    yield Folded("The panel's weights, to compute its score by hand", [_weights(study)])
    yield Folded("Substitutes, should the assay of a panel gene fail", [_substitutes(study)])


def _stability(study: ReportData) -> Table:
    rows = [
        [
            study.method_cell(row["method"]),
            count_cell(len(study.signature(row["method"]))),
            count_cell(row["distinct_genes"]),
            number_cell(row["stability"], 2),
        ]
        for row in records(study.evaluation, "stability")
        if row["method"] in study.selectors
    ]
    return Table(
        "stability",
        "Stability of the selection",
        ["Method", "Genes in the signature", "Genes in any split", "Stability"],
        rows,
        "Stability is 1 if every split selects the same genes, and 0 if they agree only by chance. "
        "Splits share most of their samples, so a new cohort would agree less.",
        "sortable half",
    )


def _most_frequent(study: ReportData) -> Table:
    colour = study.pen(study.primary).colour
    frequencies = frame(study.evaluation, "frequencies", method=study.primary).head(_MOST_FREQUENT)
    rows = [
        [study.gene_cell(gene), share_cell(frequency, colour), _evidence_cell(study, gene)]
        for gene, frequency in zip(frequencies["gene"], frequencies["frequency"], strict=True)
    ]
    title = f"The genes that {study.label(study.primary)} selects most often"
    columns = ["Gene", "Selection frequency", "Evidence"]
    return Table("most_selected", title, columns, rows, style="sortable half")


def _evidence_cell(study: ReportData, gene: str) -> Cell:
    if number := study.set_numbers.get(gene):
        return Cell(f"Set {number}", strong=True)
    return Cell("Prediction only")


def _signature(study: ReportData, method: str) -> Table | Text:
    genes = study.signature(method)
    if genes.empty:
        return Text(f"{study.label(method)} selects no gene on all samples.")
    is_primary = method == study.primary
    most = _MOST_GENES if is_primary else _MOST_OF_OTHERS
    rivals = {
        study.label(other): set(frame(study.evaluation, "signature", method=other)["gene"])
        for other in study.selectors
        if other != method and not is_primary
    }
    effect = ["Speaks most for", "Speaks most against"] if study.classes else ["Coefficient"]
    columns = ["Gene", *effect, "Selection frequency", "Evidence", "Also selected by"]
    has_evidence = any(gene in study.set_numbers for gene in genes["gene"])
    sizes, colour = genes["coefficient"].abs(), study.pen(method).colour
    digits = max(decimals(sizes.max()), decimals(sizes.median(), 1), 2)
    selected = frame(study.evaluation, "signature", method=method)
    shown = genes.head(most)
    coefficients = study.by_score(selected, "gene", "coefficient").loc[shown["gene"]].to_numpy()
    rows: list[Row] = [
        [
            study.gene_cell(row["gene"]),
            *_coefficient_cells(study, by_score, digits),
            share_cell(row["selection_frequency"], colour) if study.is_evaluated else None,
            _evidence_cell(study, row["gene"]) if has_evidence else None,
            ", ".join(name for name in rivals if row["gene"] in rivals[name]) if rivals else None,
        ]
        for row, by_score in zip(shown.to_dict("records"), coefficients, strict=True)
    ]
    size = counted(len(genes), "gene")
    caution = (
        f"Coefficients are per SD of the gene, and a positive one raises {study.words.raised}. "
        "They describe the genes. They are not the model's weights, and do not give its score."
    )
    if len(genes) > most:
        size = f"the top {most:,} of {size}"
    note = "tables/signature.tsv has them all." if len(genes) > most or study.classes else ""
    style = "sortable half" if is_primary and not study.classes else "sortable"
    title = f"The signature of {study.label(method)}: {size}"
    return Table(f"signature_{method}", title, columns, rows, note, style, [caution])


def _coefficient_cells(study: ReportData, coefficients: Floats, digits: int) -> list[Cell]:
    """Return a gene's coefficient, or the classes of its highest and of its lowest one."""
    if not study.classes:
        return [number_cell(coefficients[0], digits)]
    cells = []
    for sign in 1, -1:
        code = np.argmax(sign * coefficients)
        name, value = study.classes[code], coefficients[code]
        cell = Cell(
            name,
            detail=fixed(value, digits, "+"),
            colour=study.class_pen(name).colour,
            values={"": name, "coefficient": value},
        )
        cells.append(cell if sign * value > 0 else Cell())
    return cells


def _weights(study: ReportData) -> Table | None:
    panel = frame(study.evaluation, "panel")
    if panel.empty:
        return None
    fills = panel.drop_duplicates("term")["fill"]
    weights = study.by_score(panel, "term", "weight").itertuples()
    rows = [
        [study.gene_cell(term), *map(_exact_cell, by_score), _exact_cell(fill)]
        for (term, *by_score), fill in zip(weights, fills, strict=True)
    ]
    topics = frame(study.evaluation, "panel_explanation")
    explanation = (topics["topic"] + ": " + topics["text"]).tolist()
    note = "farmpipe export writes the model as a workbook, an R function or a table."
    columns = ["Term", *(study.classes or ["Weight"]), "Value if missing"]
    return Table("weights", "Weights of the panel", columns, rows, note, explanation=explanation)


def _exact_cell(value: float) -> Cell:
    """Return a number that a spreadsheet reads even if it is selected and copied from the page."""
    return Cell() if np.isnan(value) else Cell(f"{value:.9g}", value)


def _substitutes(study: ReportData) -> Table:
    rows = [
        [
            study.gene_cell(row["gene"]),
            study.gene_cell(row["substitute"]),
            number_cell(row["correlation"], 2),
            number_cell(row["agreement"], 3),
            number_cell(100 * row["cost"], 1),
            number_cell(100 * row["cost_without"], 1),
        ]
        for row in records(study.evaluation, "substitutes")[:_MOST_OF_OTHERS]
    ]
    columns = ["Gene", "Substitute", "Correlation", "Agreement", "Cost, %", "Cost without, %"]
    note = (
        "The correlation is of the two genes, and the agreement of the panel's scores before and "
        "after the swap. The cost is how much less of the blend's score the panel then reproduces "
        "in the training samples, beside that of losing the gene with no substitute. All weights "
        "change with a swap: put the gene in panel.exclude and its substitute in panel.include, "
        "and run again. tables/substitutes.tsv has every row."
    )
    return Table("substitutes", "Substitutes for the panel's genes", columns, rows, note)
