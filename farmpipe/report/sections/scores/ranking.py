"""Every given signature by itself, the strongest first, corrected for their number."""

import math
from collections.abc import Iterator, Sequence

from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, Text
from farmpipe.report.cells import effect_cell, estimate_cell, p_cell
from farmpipe.report.charts import BLUE, GREY, ForestLine, forest
from farmpipe.report.data import Record, ReportData, estimate, records
from farmpipe.report.numbers import stated_p
from farmpipe.report.sections.scores.ratios import ratio_forest

_MOST_ROWS, _MOST_DRAWN = 1000, 20


def blocks(study: ReportData) -> Iterator[Block]:
    rows = [row for row in records(study.evaluation, "ranking") if not math.isnan(row["estimate"])]
    if len(rows) > 1:
        yield Text("Each signature by itself", "heading")
        yield _table(study, _first(study, rows, _MOST_ROWS), len(rows))
        yield _figure(study, _first(study, rows, _MOST_DRAWN), len(rows))


def _first(study: ReportData, rows: Sequence[Record], most: int) -> list[Record]:
    return [*rows[:most], *(row for row in rows[most:] if row["method"] == study.primary)]


def _effect(study: ReportData) -> str:
    effect = f"adjusted {study.outcome.effect}" if study.covariates else study.outcome.effect
    return f"{effect.capitalize()} per SD"


def _table(study: ReportData, ranked: list[Record], total: int) -> Table:
    labels = list(dict.fromkeys(METRICS[row["metric"]].label for row in ranked))
    validated = [
        {row["method"]: row for row in records(cohort, "ranking")} for cohort in study.validations
    ]

    def result(row: Record) -> Cell:
        if study.classes:
            return estimate_cell(*estimate(row, "estimate"))
        return effect_cell(*estimate(row, "ratio"))

    rows: list[Row] = [
        [
            Cell(row["method"], strong=row["method"] == study.primary),
            _genes(row),
            METRICS[row["metric"]].label if len(labels) > 1 else None,
            estimate_cell(*estimate(row, "estimate"), study.digits(row["metric"])),
            None if study.classes else result(row),
            p_cell(row["q"]),
            Cell("yes" if row["holds"] else "no", strong=row["holds"]),
            *(result(each[row["method"]]) if row["method"] in each else "" for each in validated),
        ]
        for row in ranked
    ]
    measure = labels[0] if len(labels) == 1 else "Result"
    columns = ["Signature", "Genes", "Measure", measure, _effect(study), "q", "Holds"]
    columns += [
        f"{measure if study.classes else _effect(study)} in {cohort.facts['name']}"
        for cohort in study.validations
    ]
    note = (
        "With 95% intervals. A signature holds if it runs in its stated direction, clears every "
        "reference, and has q < 0.05, which allows for the number of signatures. Fixed scores are "
        "tested on all samples, and fitted ones on held-out samples"
    )
    note += ", where they include the covariates." if study.covariates else "."
    title = "The signatures, the strongest first"
    if len(ranked) < total:
        title += f": {len(ranked):,} of {total:,}"
    return Table("ranking", title, columns, rows, note, "sortable stacked prose")


def _genes(row: Record) -> Cell:
    listed, used = row["genes_listed"], row["genes_listed"] - row["genes_missing"]
    if not listed:
        return Cell("all")
    detail = f"of {listed:,}" if used < listed else ""
    return Cell(f"{used:,}", used, detail, values={"": used, "listed": listed})


def _figure(study: ReportData, ranked: list[Record], total: int) -> Figure:
    lines = [
        ForestLine(
            row["method"],
            estimate(row, "estimate" if study.classes else "ratio"),
            BLUE if row["holds"] else GREY,
            stated_p(row["q"], "q"),
        )
        for row in ranked
    ]
    if study.classes:
        metric = METRICS[ranked[0]["metric"]]
        axes = forest(metric.label, lines, metric.chance or 0.0)
    else:
        axes = ratio_forest(study, _effect(study), lines)
    caption = (
        "Signatures in blue hold. The 95% intervals are not adjusted for the number of signatures, "
        "and the q-values are."
    )
    shown = f"{len(ranked)} of {total:,}" if len(ranked) < total else "The"
    return Figure("ranking", f"{shown} signatures, the strongest first", caption, axes)
