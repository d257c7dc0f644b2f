"""The selected genes, and how far the selection can be trusted."""

from collections.abc import Iterator

from farmpipe.core.text import counted
from farmpipe.deploy.platforms import POOLED
from farmpipe.evaluation.selection import CUTOFF_TERM
from farmpipe.report.blocks import Block, Cell, Folded, Table, Text
from farmpipe.report.cells import number_cell, share_cell, unit_cell
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.marks import evidence_cell, evidence_sentence
from farmpipe.report.numbers import decimals
from farmpipe.report.sections.heat_map import heat_map

_MOST_OPEN = 20
_MOST_FOLDED = 100
_MOST_FREQUENT = 10


def blocks(study: ReportData) -> Iterator[Block]:
    trust = "Without splits, it is unknown how far other samples would select the same genes."
    if study.is_evaluated:
        trust = (
            "Its selection frequency is the share of the splits that chose the gene too: a gene "
            "with a low one could be swapped for a correlated gene, or be there by chance."
        )
    yield Text(
        f"A signature is what a method selects on all samples. {trust} A gene has evidence if it "
        "is in a credible set; the others serve prediction only."
    )
    if study.is_evaluated:
        yield _stability(study)
        yield from _most_frequent(study)
    yield _signature(study, study.primary, _MOST_OPEN)
    yield from heat_map(study)
    for method in study.selectors:
        size = len(study.signature(method))
        if method != study.primary or size > _MOST_OPEN:
            summary = f"The signature of {study.label(method)}: {counted(size, 'gene')}"
            yield Folded(summary, [_signature(study, method, _MOST_FOLDED)])
    yield from _by_hand(study)
    yield from _substitutes(study)


def _stability(study: ReportData) -> Table:
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(len(study.signature(row["method"])), 0),
            number_cell(row["distinct_genes"], 0),
            number_cell(row["stability"], 2),
        ]
        for row in study.frame(study.evaluation, "stability").to_dict("records")
        if row["method"] in study.selectors
    ]
    return Table(
        "Stability of the selection",
        ["Method", "Genes in the signature", "Genes in any split", "Stability"],
        rows,
        "Stability is 1 if every split selects the same genes, and 0 if they agree only by chance. "
        "Splits share most of their samples, so a new cohort would agree less.",
        "sortable half",
    )


def _most_frequent(study: ReportData) -> Iterator[Table]:
    colour = study.pen(study.primary).colour
    frequencies = study.frame(study.evaluation, "frequencies", method=study.primary)
    if records := frequencies.head(_MOST_FREQUENT).to_dict("records"):
        rows = [
            [
                study.gene_cell(row["gene"]),
                share_cell(row["frequency"], colour),
                evidence_cell(study, row["gene"]),
            ]
            for row in records
        ]
        yield Table(
            f"The genes that {study.label(study.primary)} selects most often",
            ["Gene", "Selection frequency", "Evidence"],
            rows,
            style="sortable half",
        )


def _signature(study: ReportData, method: str, most: int) -> Table | Text:
    genes = study.signature(method)
    if genes.empty:
        return Text(f"{study.label(method)} selects no gene on all samples.")
    others = {
        study.label(other): set(study.frame(study.evaluation, "signature", method=other)["gene"])
        for other in study.selectors
        if other != method
    }
    frequency = ["Selection frequency"] if study.is_evaluated else []
    columns = ["Gene", *(study.classes or ["Coefficient"]), *frequency, "Evidence"]
    if others:
        columns.append("Also selected by")
    digits, colour = max(decimals(genes["coefficient"].iloc[0]), 2), study.pen(method).colour
    selected = study.frame(study.evaluation, "signature", method=method)
    coefficients, rows = study.by_score(selected, "gene", "coefficient"), []
    for row in genes.head(most).to_dict("records"):
        own = coefficients.loc[row["gene"]].to_numpy()
        cells = [study.gene_cell(row["gene"])]
        cells += [number_cell(value, digits) if value else Cell() for value in own]
        if study.is_evaluated:
            cells.append(share_cell(row["selection_frequency"], colour))
        cells.append(evidence_cell(study, row["gene"]))
        if others:
            cells.append(Cell(", ".join(name for name in others if row["gene"] in others[name])))
        rows.append(cells)
    shown = counted(len(genes), "gene")
    note = f"Coefficients are per SD of the gene; a positive one raises {study.words.raised}."
    if len(genes) > most:
        shown = f"the top {most} of {shown}"
        note += " tables/signature.tsv has them all."
    return Table(f"The signature of {study.label(method)}: {shown}", columns, rows, note)


def _by_hand(study: ReportData) -> Iterator[Block]:
    if terms := study.frame(study.evaluation, "panel").to_dict("records"):
        weights = study.by_score(study.frame(study.evaluation, "panel"), "term", "weight")
        rows = [
            [study.gene_cell(term), *(unit_cell(weight, 6) for weight in own)]
            for term, *own in weights.itertuples()
        ]
        meaning = POOLED if study.cohort.cohort_names else study.words.score_meaning
        note = (
            "The score is the intercept plus the sum of each weight times its gene's log "
            f"expression, or its covariate. {meaning} All the digits are in "
            "tables/panel.tsv."
        )
        if any(row["term"] == CUTOFF_TERM for row in terms):
            note += " The call is positive from the decision cut-off upwards."
        if len(genes := study.signature(terms[0]["method"])["gene"]):
            note += f" {evidence_sentence(study, genes)}"
        table = Table("Weights of the panel", ["Term", *(study.classes or ["Weight"])], rows, note)
        yield Folded("The panel's weights, to compute its score by hand", [table])


def _substitutes(study: ReportData) -> Iterator[Block]:
    records = study.frame(study.evaluation, "substitutes").to_dict("records")
    rows = [
        [
            study.gene_cell(row["gene"]),
            study.gene_cell(row["substitute"]),
            number_cell(row["correlation"], 2),
            number_cell(row["agreement"], 3),
            number_cell(100 * row["cost"], 1),
            number_cell(100 * row["cost_without"], 1),
        ]
        for row in records[:_MOST_FOLDED]
    ]
    if not rows:
        return
    columns = ["Gene", "Substitute", "Correlation", "Agreement", "Cost, %", "Cost without, %"]
    note = (
        "The correlation is of the two genes, and the agreement of the panel's scores before and "
        "after the swap. The cost is how much less of the blend's score the panel then reproduces "
        "in the training samples, beside that of losing the gene with no substitute. All weights "
        "change with a swap: put the gene in panel.exclude and its substitute in panel.include, "
        "and run again. tables/substitutes.tsv has every row."
    )
    table = Table("Substitutes for the panel's genes", columns, rows, note)
    yield Folded("Substitutes, should the assay of a panel gene fail", [table])
