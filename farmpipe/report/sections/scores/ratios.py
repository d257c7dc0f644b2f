"""The score as a prognostic factor: its ratio in each cohort and subgroup, and with covariates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import joined
from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE, CLINICAL
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, Text
from farmpipe.report.cells import count_cell, effect_cell, estimate_cell, p_cell, span_cell
from farmpipe.report.charts import INK, ForestLine, forest, log_x, shortened
from farmpipe.report.data import EvaluationResults, Record, ReportData, estimate, records
from farmpipe.report.numbers import Estimate, limits, stated_p
from farmpipe.report.sections.scores.comparison import gains_of

_LARGEST_RATIO = 50
"""Ratios are drawn up to this and its inverse, so that a wild interval cannot flatten the rest."""
_LONGEST_NAME = 11
"""A cohort or a class is cut to this in a figure, where its row must also say something else."""
_REFERENCES = {BASELINE.name: "the baseline", CLINICAL.name: "the covariates alone"}


class _Ratio(NamedTuple):
    cohort: str
    is_validation: bool
    is_pooled: bool
    plain: Record
    adjusted: Record | None


def blocks(study: ReportData) -> Iterator[Block]:
    ratios = list(_ratios(study))
    yield _table(study, ratios)
    yield from (Text(text, "warning") for text in _disagreements(study))
    if len(ratios) > 1:
        yield _figure(study, ratios, adjusted=False)
        yield _figure(study, ratios, adjusted=True) if study.covariates else None
    yield with_covariates(study, study.evaluation)
    yield _subgroups(study)


def ratio_forest(study: ReportData, x_label: str, lines: Sequence[ForestLine]) -> Axes:
    """Draw ratios on a log scale, or the differences of a continuous outcome as they are."""
    if not study.outcome.predicts_risk:
        return forest(x_label, lines, 0)
    axes = forest(x_label, [line._replace(estimate=_cut(line.estimate)) for line in lines], 1)
    log_x(axes)
    return axes


def _cut(ratio: Estimate) -> Estimate:
    value, low, high = np.clip(ratio, 1 / _LARGEST_RATIO, _LARGEST_RATIO)
    return value, low, high


def _spans(study: ReportData, estimates: Sequence[Estimate]) -> list[Cell]:
    """Return the lines of a forest plot within a table."""
    places = np.array(estimates)
    if study.outcome.predicts_risk:
        places = np.log([_cut(each) for each in estimates])
    extent = limits([0], places)
    return [span_cell(tuple(place), 0, extent, INK) for place in places]


def _ratios(study: ReportData) -> Iterator[_Ratio]:
    cohorts = study.cohort.cohort_names
    for results in study.evaluations:
        plain, adjusted = (
            records(results, "ratios", method=study.primary, adjusted=each)
            for each in (False, True)
        )
        for place, row in enumerate(plain):
            name, is_validation = row["cohort"], results is not study.evaluation
            is_whole = not is_validation and name not in cohorts
            if is_whole:
                name = "Pooled" if cohorts else "This study"
            beside = adjusted[place] if adjusted else None
            yield _Ratio(name, is_validation, is_whole and bool(cohorts), row, beside)


def _table(study: ReportData, ratios: list[_Ratio]) -> Table:
    def cells(row: Record | None) -> Row:
        return [effect_cell(*estimate(row, "ratio")), p_cell(row["p"])] if row else [None, None]

    rows: list[Row] = [
        [
            Cell(
                each.cohort,
                detail="validation" if each.is_validation else "",
                strong=each.is_pooled,
            ),
            each.plain.get(CLASS),
            *cells(each.plain),
            *cells(each.adjusted),
        ]
        for each in ratios
    ]
    effect = study.outcome.effect
    note = (
        "Per SD of the genes' score within a cohort, with 95% intervals." + study.words.each_class
    )
    if study.covariates:
        note += f" Adjusted is for {joined(study.covariates)}, in the samples that have them."
    if any(each.is_pooled for each in ratios):
        note += " The pooled value assumes a common effect, and leaves out any validation cohort."
    if study.is_evaluated and not study.is_fixed:
        which = "pooled" if study.leaves_cohorts_out else "study's"
        note += (
            f" Scores are held out. The {which} variance is doubled, as the samples train each "
            "other's models."
        )
    columns = ["Cohort", "Class", effect.capitalize(), "p", "Adjusted", "Adjusted p"]
    title = f"{study.label(study.primary)}: {effect} per SD"
    return Table("ratios", title, columns, rows, note + _proportional_hazards(study), "")


def _proportional_hazards(study: ReportData) -> str:
    """Give the test of a score that stands alone. With covariates, their table has it."""
    places: list[tuple[str, EvaluationResults]] = [("this study", study.evaluation)]
    places += [(cohort.facts["name"], cohort) for cohort in study.validations]
    tests = [
        f"{stated_p(row['proportional_p'])} in {place}"
        for place, results in places
        for row in records(results, "effects", method=study.primary)
        if np.isfinite(row.get("proportional_p", np.nan))
    ]
    if study.covariates or not tests:
        return ""
    return f" The test for an effect that changes over time gives {joined(tests)}."


def _disagreements(study: ReportData) -> Iterator[str]:
    """Explain each small p that stands beside a verdict against the genes."""
    places: list[tuple[str, EvaluationResults]] = []
    if not study.verdict.finding:
        places.append(("this study", study.evaluation))
    for cohort in study.validations:
        if study.verdict.validation[cohort.facts["name"]] != "confirmed":
            places.append((cohort.facts["name"], cohort))
    explanation = (
        " A ratio asks only whether the score goes with the outcome. A finding needs more, above "
        "all that predictions improve, which is harder to show."
    )
    for place, results in places:
        rows = records(results, "ratios", method=study.primary, adjusted=bool(study.covariates))
        whole = [row["p"] for row in rows if row["cohort"] == rows[-1]["cohort"]]
        if small := [p for p in whole if p < ALPHA]:
            kind = "adjusted ratio" if study.covariates else "ratio"
            yield (
                f"In {place}, the {kind} has {stated_p(min(small))}, and yet the genes are not "
                f"shown to predict.{explanation} {_decider(study, results)}"
            )
            explanation = ""


def _decider(study: ReportData, results: EvaluationResults) -> str:
    for row in gains_of(study, results):
        if row["method"] == study.primary and row["reference"] in _REFERENCES and row["low"] <= 0:
            gain = estimate_cell(*estimate(row, "gain"), study.digits(row["metric"]), "+")
            return (
                f"What decides is the gain in {METRICS[row['metric']].label} over "
                f"{_REFERENCES[row['reference']]}, {gain}, which is not clearly above zero."
            )
    return "What decides is the verdict on the first screen, which gives its reason."


def _figure(study: ReportData, ratios: list[_Ratio], adjusted: bool) -> Figure:
    lines, colour = [], study.pen(study.primary).colour
    for each in ratios:
        row, name = each.adjusted if adjusted and each.adjusted else each.plain, each.cohort
        if CLASS in row:
            name = f"{shortened(name, _LONGEST_NAME)}: {row[CLASS]}"
        elif each.is_validation:
            name = f"{shortened(name, _LONGEST_NAME)} (validation)"
        ratio = estimate(row, "ratio")
        text = str(effect_cell(*ratio))
        lines.append(
            ForestLine(name, ratio, INK if each.is_pooled else colour, text, each.is_pooled)
        )
    effect = f"adjusted {study.outcome.effect}" if adjusted else study.outcome.effect
    axes = ratio_forest(study, f"{effect.capitalize()} per SD of the genes' score", lines)
    caption = "Each row is a cohort, with its 95% interval, and the line marks no effect."
    title = f"{study.label(study.primary)}: {effect} in each cohort"
    return Figure("ratios_adjusted" if adjusted else "ratios", title, caption, axes)


def with_covariates(study: ReportData, evaluation: EvaluationResults) -> Table | None:
    """Tabulate the effects of the primary's gene score and of the covariates, in one regression."""
    terms, effect = records(evaluation, "effects", method=study.primary), study.outcome.effect
    if not study.covariates or not terms:
        return None
    note = (
        "One model has all the terms, in the samples that have every covariate. Intervals are "
        f"95%, and the line marks no effect.{study.words.each_class}"
    )
    if evaluation is study.evaluation and study.verdict.basis == "left-out cohorts":
        note += " These scores are from the random splits, and not from the left-out cohorts."
    if evaluation.facts["has_batches"]:
        note += " Samples are compared within their batch or cohort."
    if "proportional_p" in terms[0]:
        note += " A small p in the last column means that the effect changes over time."
    effects = [estimate(row, "estimate") for row in terms]
    rows = [
        [
            Cell(row["term"], detail=row.get(CLASS, "")),
            effect_cell(*value),
            span,
            p_cell(row["p"]),
            p_cell(row["proportional_p"]) if "proportional_p" in row else None,
        ]
        for row, value, span in zip(terms, effects, _spans(study, effects), strict=True)
    ]
    title = f"{study.label(study.primary)}: {effect}s of the gene score and the covariates"
    columns = ["Term", effect.capitalize(), "", "p", "Proportional hazards, p"]
    return Table(f"effects_{study.primary}", title, columns, rows, note)


def _subgroups(study: ReportData) -> Table | None:
    if not (levels := records(study.evaluation, "subgroups", method=study.primary)):
        return None
    metric, effects = study.verdict.metric, [estimate(row, "ratio") for row in levels]
    rows: list[Row] = [
        [
            Cell(
                f"{row['column']}: {row['level']}",
                values={"": row["column"], "level": row["level"]},
            ),
            row.get(CLASS),
            count_cell(row["samples"]),
            study.metric_cell(row, metric),
            effect_cell(*value),
            span,
            p_cell(row["interaction_p"]),
        ]
        for row, value, span in zip(levels, effects, _spans(study, effects), strict=True)
    ]
    performance, effect = METRICS[metric].label, study.outcome.effect
    note = (
        "The last column tests whether the effect differs between the levels of a column, by "
        "Cochran's Q with Bonferroni's correction for the number of tests. All levels share one "
        "SD, and one with too few samples is not tested. For a treatment, a difference shows who "
        "benefits only if the arms were randomised."
    )
    if study.covariates:
        effect = f"adjusted {effect}"
        performance += "" if study.is_fixed else " with the covariates"
    columns = ["Subgroup", "Class", "Samples", performance, f"{effect.capitalize()} per SD", ""]
    title = f"{study.label(study.primary)} in subgroups"
    return Table("subgroups", title, [*columns, "Interaction p"], rows, note, "stacked")
