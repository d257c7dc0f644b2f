"""Learning from the training samples how each covariate is coded."""

from farmpipe.cohorts.audit import explained
from farmpipe.cohorts.building import Selection
from farmpipe.cohorts.ids import sorted_labels
from farmpipe.cohorts.outcomes.reading import outcome_columns
from farmpipe.cohorts.sample_tables.clinical import MAX_LEVELS
from farmpipe.cohorts.sample_tables.samples import matching
from farmpipe.config.covariates import CovariateSettings
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Covariate
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.text import listing, tally
from farmpipe.readers.tables.cells import folded, is_number, is_word
from farmpipe.readers.tables.sample_table import Column
from farmpipe.readers.tables.units import is_measurement

_SAMPLES_PER_LEVEL = 3
"""With fewer samples a level, the levels come close to naming the samples."""


def learn_covariates(selection: Selection, settings: list[CovariateSettings]) -> list[Covariate]:
    """Find each covariate's type and levels, and add what that assumes to the selection's notes."""
    covariates = []
    for column, setting in zip(covariate_columns(selection, settings), settings, strict=True):
        covariates.append(learn_covariate(column, selection.ids, setting))
        selection.notes.extend(coding_notes(column, selection.ids, setting))
    return covariates


def coding_notes(column: Column, samples: list[str], settings: CovariateSettings) -> list[str]:
    """Name a reference level that is not stated, or numbers that could as well be codes."""
    levels = sorted_labels(filter(None, column.labels(samples)))
    if settings.reference is not None or len(levels) < 2:
        return []
    if not is_numeric(column, samples, settings):
        text = f"The levels of {column.name} are compared with {levels[0]}."
        return [Assumption("reference level", text, "covariates.reference")]
    values = column.numbers(samples)
    if (
        settings.type
        or settings.transform != "none"
        or len(levels) == 2
        or explained.is_measurement(values)
    ):
        return []
    text = f"The {len(levels)} values of {column.name} are taken as amounts, and not as codes."
    return [Assumption("covariate type", text, "covariates.type: categorical")]


def covariate_columns(selection: Selection, settings: list[CovariateSettings]) -> list[Column]:
    """Return the covariates' columns, and refuse one that is part of the outcome."""
    table, outcome = selection.table, outcome_columns(selection.recipe.outcome)
    taken = {table.column(name, "outcome").name: "is part of the outcome" for name in outcome}
    columns = []
    for setting in settings:
        column = table.column(setting.column, "covariates")
        if column.name in taken:
            raise InputError(f"The covariate {column.name} {taken[column.name]}. Remove it.")
        taken[column.name] = "is listed twice"
        columns.append(column)
    return columns


def is_numeric(column: Column, samples: list[str], settings: CovariateSettings) -> bool:
    """Tell whether a covariate is a number, and if so refuse any cell that is none."""
    labels = [label for label in column.labels(samples) if label]
    plain = list(map(folded, labels))
    are_numbers = sum(map(is_number, plain)) > sum(map(is_word, plain))
    are_numbers = are_numbers or is_measurement(labels)
    by_default = settings.type is None and settings.reference is None and are_numbers
    if not (settings.type == "numeric" or settings.transform != "none" or by_default):
        return False
    remedy = f", or give the covariate as {{column: {column.name}, type: categorical}}"
    column.numbers(samples, remedy)
    return True


def learn_covariate(column: Column, samples: list[str], settings: CovariateSettings) -> Covariate:
    """Find one covariate's type and levels."""
    labels = [label for label in column.labels(samples) if label]
    levels = sorted_labels(labels)
    name, reference = column.name, settings.reference
    if len(levels) < 2:
        state = f"is {levels[0]} wherever it is known" if levels else "is missing in every sample"
        raise TooFewError(f"The covariate {name} {state}. Remove it from covariates.")
    if is_numeric(column, samples, settings):
        return Covariate(name, unit=column.unit, transform=settings.transform)
    if len(levels) > min(MAX_LEVELS, max(len(labels) // _SAMPLES_PER_LEVEL, 2)):
        raise TooFewError(
            f"The covariate {name} has {len(levels)} levels ({listing(levels)}), too many for "
            f"{len(labels)} samples. Merge levels, or give it as "
            f"{{column: {name}, type: numeric}} if these are numbers."
        )
    first = levels[:1] if reference is None else matching([reference], levels)[:1]
    if not first:
        raise InputError(f"The reference {reference} is no level of {name}: {tally(labels)}.")
    return Covariate(name, (*first, *(level for level in levels if level not in first)))
