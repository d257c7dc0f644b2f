"""What is known of the samples that calibrate a model: their old scores, or their outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.outcomes.classes import POSITIVE_CLASS, may_mark_no_event
from farmpipe.cohorts.outcomes.reading import OutcomeReading, outcome_columns, read_outcome
from farmpipe.cohorts.sample_tables.join import join
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.config.outcome import EntryOutcomeSettings
from farmpipe.config.reading import read_value
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import counted
from farmpipe.readers.files.source import Source
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.sample_table import SampleTable

_OTHER_CODING = (
    "Outcomes are read as in the study. Where this table differs, give --outcome (its column), "
    "--positive, --negative, --classes, --missing, --time or --unit."
)


class OldScores(NamedTuple):
    kept: Indices
    """The matrix's columns that have a score."""
    scores: dict[str, Floats]
    calibration: set[str]
    models: set[str]
    """What the table's columns `calibration` and `model` hold, if it has them."""
    notes: list[str]


class KnownOutcomes(NamedTuple):
    kept: Indices
    """The matrix's columns that have an outcome."""
    outcome: Outcome
    notes: list[str]


def read_old_scores(matrix: WorkingMatrix, source: Source, columns: list[str]) -> OldScores:
    """Join a table that `predict` wrote, with these `columns` of scores, to the samples."""
    table = read_sample_table(source, ["sample", *columns])
    if lacking := [name for name in columns if not table.find(name)]:
        raise source.fault(
            f"it has no column {lacking[0]}. Give the table that `farmpipe predict` writes for "
            "these samples on the old platform."
        )
    samples = _listed(matrix, [table])
    scores = {name: samples.column(name, "--scores").numbers(samples.names) for name in columns}
    unknown = np.isnan(sum(scores.values(), np.zeros(1)))
    samples.drop("No score", unknown)
    calibration, models = (
        set(filter(None, samples.column(name, "--scores").cells)) if table.find(name) else set()
        for name in ("calibration", "model")
    )
    known = {name: values[~unknown] for name, values in scores.items()}
    return OldScores(samples.flow.kept, known, calibration, models, _notes(samples))


def read_known_outcomes(
    matrix: WorkingMatrix,
    tables: Sequence[Source],
    trained: Mapping[str, Any],
    changes: Mapping[str, Any],
    reading: OutcomeReading,
) -> KnownOutcomes:
    """Read outcomes by the config's `outcome` of training, with these `changes` to its keys."""
    settings = _settings(trained, changes, has_horizon=reading.training is not None)
    columns = outcome_columns(settings)
    samples = _listed(matrix, [read_sample_table(table, columns) for table in tables])
    try:
        named = read_outcome(samples, settings, reading)
    except InputError as error:
        raise InputError(f"In --samples: {error} {_OTHER_CODING}") from None
    notes = _notes(samples)
    if named.classes and settings.type != "multiclass":
        notes = [
            n for n in notes if not (isinstance(n, Assumption) and n.subject == POSITIVE_CLASS)
        ]
        notes.append(f"Positive is {named.classes[1]}, and negative is {named.classes[0]}.")
    return KnownOutcomes(samples.flow.kept, named.outcome, notes)


def _settings(
    trained: Mapping[str, Any], changes: Mapping[str, Any], has_horizon: bool
) -> EntryOutcomeSettings:
    """Change the outcome of training. Its horizon stays, and another time needs its unit stated."""
    if "time" in changes and not has_horizon:
        raise InputError("The model was not trained on follow-up times. Leave out --time.")
    keys = {**trained, "horizon": None}
    if "positive" in changes:
        keys["negative"] = []
    elif keys.get("time") and _may_be_coded_otherwise(trained, changes):
        keys |= {"positive": [], "negative": []}
    if not isinstance(keys.get("time"), dict) or "time" in changes:
        keys["unit"] = None
    keys |= changes
    for key in ("time", "classes"):
        if isinstance(changes.get(key), str):
            keys[key] = read_value(changes[key])
    if "column" not in keys:
        raise InputError("The model does not name its outcome's column. Give it with --outcome.")
    try:
        return EntryOutcomeSettings.model_validate(keys)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"The options do not suit the model's outcome: {reason}.") from None


def _may_be_coded_otherwise(trained: Mapping[str, Any], changes: Mapping[str, Any]) -> bool:
    """Tell whether the event's code may not carry over, as from `died` to `censored`."""
    old = trained.get("column", "")
    new = changes.get("column", old)
    return name_key(old) != name_key(new) and (may_mark_no_event(old) or may_mark_no_event(new))


def _listed(matrix: WorkingMatrix, tables: list[SampleTable]) -> SampleFilter:
    joined = join(matrix, tables, None)
    flow = Flow("Samples in the expression file", matrix.samples)
    samples = SampleFilter(matrix, joined.table, flow, joined.notes)
    samples.drop("Not in the table", [not is_listed for is_listed in joined.is_listed])
    return samples


def _notes(samples: SampleFilter) -> list[str]:
    left_out = [
        f"Left out: {counted(step.removed, 'sample')} ({step.examples}). {step.reason}."
        for step in samples.flow.steps[1:]
    ]
    return [*left_out, *samples.notes, *samples.warnings]
