"""Reading the user's files. Their paths are in the settings, and start at the working folder."""

from pathlib import Path
from typing import Any

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.readers.annotation import read_symbols
from farmpipe.storage.cohorts import read_cohort, write_cohort
from farmpipe.storage.parquet import read_facts, write_table


def load(*, cohort: str | Path, clinical: str | Path, settings: dict[str, Any]) -> None:
    loaded, table = load_cohort(settings)
    write_cohort(cohort, loaded)
    write_table(clinical, table)


def load_annotation(
    *, cohort: str | Path, annotation: str | Path, settings: dict[str, Any]
) -> None:
    setting = settings["data"]["annotation"]
    symbols = read_symbols(setting, read_facts(cohort)["genes"]) if setting else {}
    write_table(annotation, {"gene": list(symbols), "symbol": list(symbols.values())})


def load_validation(*, training: str | Path, cohort: str | Path, settings: dict[str, Any]) -> None:
    write_cohort(cohort, load_validation_cohort(settings, read_cohort(training)))
