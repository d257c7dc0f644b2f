"""The selected genes, and how far the selection can be trusted."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import counted
from farmpipe.methods.compared.rows import Comparator
from farmpipe.report.blocks import Block, Cell, Folded, Row, Table, Text
from farmpipe.report.cells import count_cell, number_cell, share_cell
from farmpipe.report.data import ReportData, frame, records
from farmpipe.report.numbers import decimals, fixed
from farmpipe.report.sections.genes import association, evidence, gene_sets
from farmpipe.report.sections.genes.heat_map import heat_map

_MOST_GENES, _MOST_OF_OTHERS = 1000, 100


def blocks(study: ReportData) -> Iterator[Block]:
    if study.given:
        yield _listed(study, study.given)
    elif study.verdict.genes:
        trust = "Without splits, it is unknown how far other samples would select the same genes."
        if study.has_splits:
            trust = (
                "A gene's selection frequency is the share of the splits that chose it too: one "
                "with a low share could be swapped for a correlated gene, or be there by chance."
            )
        yield Text(
            f"These are the genes that {study.label(study.primary)} selects on all samples. {trust}"
        )
    if study.methods[study.primary].is_frozen and not study.is_fixed:
        yield _primary(study)
    yield heat_map(study)
    if study.methods[study.primary].is_assay:
        yield from _assay(study)
    yield from evidence.blocks(study)
    yield from association.blocks(study)
    yield from gene_sets.blocks(study)


def others(study: ReportData) -> Iterator[Block]:
    """Yield how stable each selection is, and the signatures of the other methods."""
    yield _stability(study)
    yield _of_others(study)
    if not study.methods[study.primary].is_assay:
        yield from _assay(study)


def _assay(study: ReportData) -> Iterator[Block]:
    yield Folded("The panel's weights, to compute its score by hand", [_weights(study)])
    yield Folded("Substitutes, should the assay of a panel gene fail", [_substitutes(study)])


def _stability(study: ReportData) -> Table:
    rows = [
        [
            study.method_cell(row["method"], study.label(row["method"])),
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


def _evidence_cell(study: ReportData, gene: str) -> Cell:
    if number := study.set_numbers.get(gene):
        return Cell(f"Set {number}", strong=True)
    return Cell("Prediction only")


def _listed(study: ReportData, row: Comparator) -> Table:
    """Tabulate a given signature as it was listed, with the genes that are missing."""
    rows: list[Row] = [
        [
            gene.name,
            None if gene.weight is None else _exact_cell(gene.weight),
            ", ".join(study.cohort.genes[place] for place in gene.rows)
            or Cell("missing", strong=True),
        ]
        for gene in row.listed
    ]
    how = study.sentence(row.name, lambda _: "")
    if row.is_fixed:
        how += f" A gene with a positive weight is taken to raise {study.words.raised}."
    note = ""
    if len(row.measured) < len(row.listed):
        note = "A missing gene is absent from a cohort, hardly expressed, or constant."
    title = f"The genes of {row.label}, as they were given"
    columns = ["Gene", "Weight", "Measured as"]
    return Table("listed_genes", title, columns, rows, note, "sortable half prose", [how])


def _primary(study: ReportData) -> Table:
    method = study.primary
    rows, size = _gene_rows(study, method, _MOST_GENES), len(study.signature(method))
    top = f"the top {len(rows):,} of " if size > len(rows) else ""
    title = f"The signature of {study.label(method)}: {top}{counted(size, 'gene')}"
    style = "sortable" if study.classes else "sortable half"
    caution = (
        f"Coefficients are per SD of the gene, and a positive one raises {study.words.raised}. "
        "They describe the genes. They are not the model's weights, and do not give its score."
    )
    return Table(f"signature_{method}", title, _gene_columns(study), rows, "", style, [caution])


def _of_others(study: ReportData) -> Table:
    rows: list[Row] = [
        [study.method_cell(method, study.label(method)), *row]
        for method in study.selectors
        if method != study.primary
        for row in _gene_rows(study, method, _MOST_OF_OTHERS)
    ]
    caution = (
        f"Each method's {_MOST_OF_OTHERS} largest coefficients at most, per SD of the gene. They "
        "are not the models' weights."
    )
    columns = ["Method", *_gene_columns(study)]
    title = "The other methods' signatures"
    return Table("other_signatures", title, columns, rows, explanation=[caution])


def _gene_columns(study: ReportData) -> list[str]:
    effect = ["Speaks most for", "Speaks most against"] if study.classes else ["Coefficient"]
    return ["Gene", *effect, "Selection frequency", "Evidence"]


def _gene_rows(study: ReportData, method: str, most: int) -> list[Row]:
    genes = study.signature(method).head(most)
    if genes.empty:
        return []
    sizes, colour = genes["coefficient"].abs(), study.pen(method).colour
    digits = max(decimals(sizes.max()), decimals(sizes.median(), 1), 2)
    selected = frame(study.evaluation, "signature", method=method)
    coefficients = study.by_score(selected, "gene", "coefficient").loc[genes["gene"]].to_numpy()
    is_selected = study.has_splits and method in study.selectors
    return [
        [
            study.gene_cell(row["gene"]),
            *_coefficient_cells(study, by_score, digits),
            share_cell(row["selection_frequency"], colour) if is_selected else None,
            _evidence_cell(study, row["gene"]) if study.set_numbers else None,
        ]
        for row, by_score in zip(genes.to_dict("records"), coefficients, strict=True)
    ]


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
    note = "`farmpipe export` writes the model as a workbook, an R function or a table."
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
        "change with a swap: exclude the gene from the panel, include its substitute, and run "
        "again."
    )
    return Table("substitutes", "Substitutes for the panel's genes", columns, rows, note)
