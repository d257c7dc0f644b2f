"""`farmpipe check`: what the config and the files were understood to say."""

from collections import Counter
from pathlib import Path
from typing import Any

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.reading import read_config
from farmpipe.core.cohort import Cohort, Exclusion
from farmpipe.evaluation.splits import check_splits
from farmpipe.readers.annotation import read_symbols


def check(study: Path) -> None:
    settings = read_config(study).model_dump(mode="json")
    cohort, _ = load_cohort(settings, study)
    _show("Training cohort", cohort)
    if annotation := settings["data"]["annotation"]:
        symbols = read_symbols(annotation, cohort.genes, study)
        print(f"Annotation: {len(symbols):,} of {len(cohort.genes):,} genes have a symbol.\n")
    plan = _plan(cohort, settings)
    for entry in settings["validation"]:
        validation = load_validation_cohort(settings | {"validation": entry}, cohort, study)
        _show(f"Validation cohort {entry['name']}", validation)
    print(plan)


def _show(title: str, cohort: Cohort) -> None:
    print(f"{title}{' (simulated data)' if cohort.simulated else ''}\n")
    _show_flow(cohort.sample_flow, "Samples analysed")
    _show_flow(cohort.gene_flow, "Genes analysed")
    print(f"  Outcome: {_describe_outcome(cohort)}")
    if cohort.coding.terms:
        print(f"  Covariates: {'; '.join(cohort.coding.terms)}")
    print(*(f"  - {note}" for note in cohort.notes), "", sep="\n")


def _show_flow(steps: list[Exclusion], end: str) -> None:
    print(f"  {steps[0].left:>8,}  {steps[0].reason}")
    for step in steps[1:]:
        print(f"  {-step.removed:>8,}  {step.reason} ({step.examples})")
    print(f"  {steps[-1].left:>8,}  {end}\n")


def _describe_outcome(cohort: Cohort) -> str:
    outcome, name = cohort.data.outcome, cohort.outcome_name
    if outcome.kind == "continuous":
        return f"{name}, continuous, from {outcome.value.min():g} to {outcome.value.max():g}"
    counts = Counter(outcome.value)
    negative, positive = (
        f"{label} ({counts[code]:,} samples)" for code, label in enumerate(cohort.classes)
    )
    if outcome.kind == "binary":
        weighted = "" if outcome.time is None else ", weighted for censoring"
        return f"{name}, binary{weighted}: positive is {positive}, negative is {negative}"
    assert outcome.time is not None
    return (
        f"survival, {counts[1]:,} events ({name} is {cohort.classes[1]}) and {counts[0]:,} "
        f"censored; {cohort.time_name} runs from {outcome.time.min():g} to {outcome.time.max():g}, "
        f"horizon {outcome.horizon:g}"
    )


def _plan(cohort: Cohort, settings: dict[str, Any]) -> str:
    n_train, n_test = check_splits(cohort.data, settings)
    return (
        f"Ready: {', '.join(settings['methods'])} on {settings['evaluation']['splits']} splits of "
        f"{n_train} training and {n_test} test samples."
    )
