"""The frozen models in cohorts that played no part in training."""

import math
from collections.abc import Iterable, Iterator
from typing import assert_never

from farmpipe.core.cohort import Exclusion
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import CLINICAL
from farmpipe.report.blocks import (
    Block,
    Cell,
    Row,
    Table,
    Text,
    renamed,
)
from farmpipe.report.cells import (
    number_cell,
)
from farmpipe.report.data import (
    Record,
    ReportData,
    ValidationResults,
    frame,
    largest_first,
    records,
)
from farmpipe.report.numbers import (
    fixed,
)
from farmpipe.report.sections.cohort import flow_table
from farmpipe.report.sections.scores import comparison, predictions, ratios

_MOST_GENES = 10


def blocks(study: ReportData) -> Iterator[Block]:
    for cohort in study.validations:
        yield from _named(cohort, _main(study, cohort))


def detail(study: ReportData, cohort: ValidationResults) -> Iterator[Block]:
    """Yield what the appendix has of a cohort."""
    gains = comparison.gains(study, cohort)
    yield from _named(cohort, [gains, *predictions.of_all(study, cohort), _shifts(study, cohort)])


def finding(study: ReportData, cohort: ValidationResults) -> str:
    """Give the primary method's result in a validation cohort, and the verdict on it."""
    facts, name, metric = cohort.facts, cohort.facts["name"], cohort.facts["metrics"][0]
    samples = counted(facts["samples"], "sample")
    if facts["relative"]:
        samples += ", rescaled"
    text = f"In the validation cohort {name} ({samples}), {study.model_label(study.primary)} "
    if study.primary in facts["methods"]:
        row, label = records(cohort, "summary", method=study.primary)[0], METRICS[metric].label
        result = study.metric_cell(row, metric)
        text += f"has no {label}" if math.isnan(row[metric]) else f"reached {label} {result}"
        for clinical in records(cohort, "summary", method=CLINICAL.name):
            if not math.isnan(clinical[metric]):
                text += (
                    f", against {fixed(clinical[metric], study.digits(metric))} for the covariates"
                )
    else:
        text += "gave no score"
    references = "the baseline"
    if study.covariates:
        references = "both the baseline and the covariates alone"
    status = study.verdict.validation[name]
    match status:
        case "confirmed":
            return f"{text}. That is clearly better than {references}."
        case "not confirmed":
            return f"{text}. That is not clearly better than {references}."
        case "cannot tell":
            return f"{text}. This cohort cannot tell. {study.verdict.validation_reasons[name]}"
        case _:
            assert_never(status)


def _named(cohort: ValidationResults, parts: Iterable[Block]) -> Iterator[Block]:
    name = cohort.facts["name"]
    return (renamed(block, f"validation_{name}_", f" in {name}") for block in parts)


def _main(study: ReportData, cohort: ValidationResults) -> Iterator[Block]:
    facts, name = cohort.facts, cohort.facts["name"]
    events = "" if facts["events"] is None else f" with {counted(facts['events'], 'event')}"
    yield Text(f"{name}: {study.verdict.validation[name]}", "heading")
    yield Text(
        "The scores were applied, with nothing fitted to this cohort's outcomes, to "
        f"{counted(facts['samples'], 'sample')}{events}."
    )
    earlier = study.validations[: [each is cohort for each in study.validations].index(True)]
    said = {note for each in earlier for note in each.facts["notes"]}.union(facts["warnings"])
    yield Text(" ".join(note for note in facts["notes"] if note not in said), "aside")
    yield comparison.performance(study, cohort, "Performance", "Bootstrap 95% intervals.")
    yield from _unavailable(study, cohort)
    yield from predictions.of_primary(study, cohort)
    yield ratios.with_covariates(study, cohort)
    yield comparison.compared(study, cohort)
    flow = [Exclusion(*step) for step in facts["sample_flow"]]
    if any(step.removed for step in flow):
        yield flow_table(flow)


def _unavailable(study: ReportData, cohort: ValidationResults) -> Iterator[Text]:
    """Say why methods have no result, once for each reason."""
    summary = frame(cohort, "summary")
    for reason in dict.fromkeys(filter(None, summary["reason"])):
        methods = joined(map(study.label, summary["method"][summary["reason"] == reason]))
        yield Text(f"There is no result for {methods}. {reason}", "warning")


def _shifts(study: ReportData, cohort: ValidationResults) -> Table:
    genes = largest_first(frame(cohort, "gene_shift", method=study.primary), "shift")
    rows = [_shift(Cell(f"Factor {row['factor']}"), row) for row in records(cohort, "factor_shift")]
    for row in genes.head(_MOST_GENES).to_dict("records"):
        rows.append(_shift(study.gene_cell(row["gene"]), row))
    note = (
        "Against the training cohort; no change is 0 and 1. Over all genes, the median absolute "
        f"shift is {fixed(cohort.facts['median_shift'], 2)} SD."
    )
    if len(genes) > _MOST_GENES:
        note += f" The {_MOST_GENES} genes that moved most."
    return Table(
        "shifts",
        f"How far the factors and the genes of {study.label(study.primary)} have shifted",
        ["Factor or gene", "Shift of the mean, in SDs", "Ratio of SDs"],
        rows,
        note,
        "sortable half",
    )


def _shift(name: Cell, row: Record) -> Row:
    return [name, number_cell(row["shift"], 2), number_cell(row["spread_ratio"], 2)]
