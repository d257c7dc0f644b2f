"""The selected genes, and how far the selection can be trusted."""

from collections.abc import Iterator

from farmpipe.report.blocks import Block, Folded, Row, Table, Text
from farmpipe.report.cells import count, decimals, number_cell, share_cell, unit_cell
from farmpipe.report.data import ReportData, label
from farmpipe.report.sections.heat_map import heat_map

_MOST_OPEN = 20
_MOST_FOLDED = 100
_MOST_FREQUENT = 10
_LINKS = {
    "binary": "The probability is 1 / (1 + exp(−score)).",
    "continuous": "It is the prediction.",
    "survival": "Above the cut-off it is high risk, and survival to the horizon is the baseline "
    "survival to the power exp(score).",
}


def blocks(study: ReportData) -> Iterator[Block]:
    yield Text(
        "A signature is what a method selects on all samples. Its selection frequency is the share "
        "of the splits that chose the gene too: a gene with a low one could be swapped for a "
        "correlated gene, or be there by chance."
    )
    yield _stability(study)
    yield from _most_frequent(study)
    yield _signature(study, study.leader, _MOST_OPEN)
    yield from heat_map(study)
    for method in study.selectors:
        size = len(study.signature(method))
        if method != study.leader or size > _MOST_OPEN:
            summary = f"The signature of {label(method)}: {count(size, 'gene')}"
            yield Folded(summary, [_signature(study, method, _MOST_FOLDED)])
    yield from _by_hand(study)


def _stability(study: ReportData) -> Table:
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(len(study.signature(row["method"])), 0),
            number_cell(row["distinct_genes"], 0),
            number_cell(row["stability"], 2),
        ]
        for row in study.evaluation.records("stability")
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
    colour = study.pen(study.leader).colour
    records = study.evaluation.records("frequencies", method=study.leader)[:_MOST_FREQUENT]
    if records:
        yield Table(
            f"The genes that {label(study.leader)} selects most often",
            ["Gene", "Selection frequency"],
            [[study.gene_cell(r["gene"]), share_cell(r["frequency"], colour)] for r in records],
            style="sortable half",
        )


def _signature(study: ReportData, method: str, most: int) -> Table | Text:
    if not (genes := study.signature(method)):
        return Text(f"{label(method)} selects no gene on all samples.")
    chosen = {
        label(other): {row["gene"] for row in study.signature(other)}
        for other in study.selectors
        if other != method
    }
    rows: list[Row] = [
        [
            study.gene_cell(row["gene"]),
            number_cell(row["coefficient"], max(decimals(genes[0]["coefficient"]), 2)),
            share_cell(row["selection_frequency"], study.pen(method).colour),
            *[", ".join(name for name in chosen if row["gene"] in chosen[name])] * bool(chosen),
        ]
        for row in genes[:most]
    ]
    direction = {"binary": "the odds of the positive class", "survival": "the hazard"}
    note = (
        "Coefficients are per SD of the gene; a positive one raises "
        f"{direction.get(study.kind, 'the prediction')}."
    )
    note += " tables/signature.tsv has them all." * (len(genes) > most)
    return Table(
        f"The signature of {label(method)}: {f'the top {most} of ' * (len(genes) > most)}"
        + count(len(genes), "gene"),
        ["Gene", "Coefficient", "Selection frequency", *["Also selected by"] * bool(chosen)],
        rows,
        note,
    )


def _by_hand(study: ReportData) -> Iterator[Block]:
    if terms := study.evaluation.records("panel"):
        rows = [[study.gene_cell(row["term"]), unit_cell(row["weight"], 6)] for row in terms]
        note = (
            "The score is the intercept plus the sum of each weight times its gene's log "
            f"expression, or its covariate. {_LINKS[study.kind]} All the digits are in "
            "tables/panel.tsv."
        )
        table = Table("Weights of the panel", ["Term", "Weight"], rows, note)
        yield Folded("The panel's weights, to compute its score by hand", [table])
