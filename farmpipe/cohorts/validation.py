"""A validation cohort: other patients, with the training cohort's genes and coding."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from farmpipe.cohorts.audit.hurdles import with_training_hurdles
from farmpipe.cohorts.audit.overlap import Profiles, copies, replicates, same_labels
from farmpipe.cohorts.audit.replicates import ENOUGH_GENES
from farmpipe.cohorts.building import (
    Reader,
    Recipe,
    Selection,
    assemble,
    read_files,
    select_samples,
)
from farmpipe.cohorts.clinical_rows import blank_clinical_rows
from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.gene_identity import with_settled_symbols
from farmpipe.cohorts.genes.matched_genes import absent_genes, lost_to_dates
from farmpipe.cohorts.new_samples import as_trained
from farmpipe.cohorts.outcomes.reading import OutcomeReading
from farmpipe.cohorts.outcomes.time_scales import TrainingTime
from farmpipe.cohorts.sample_tables.clinical import clinical_table, encode
from farmpipe.cohorts.values.expression import LogExpression
from farmpipe.cohorts.values.scale import scale_warnings
from farmpipe.config.entries import CohortEntry
from farmpipe.config.files import CohortFiles
from farmpipe.config.inputs import ValidationCohortSettings
from farmpipe.config.outcome import DateSettings, OutcomeSettings
from farmpipe.core.arrays import Columns
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError, UnscorableError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import has_values
from farmpipe.core.text import counted, listing

_SECTION = "validation"


def load_validation_cohort(
    settings: ValidationCohortSettings,
    training: Cohort,
    folder: Path = Path(),
    read: Reader = read_files,
) -> tuple[Cohort, Columns]:
    """Return a cohort, read as `training` was, and its clinical table.

    A cohort that shares patients with training is refused.
    """
    entry, training = settings.entry, with_settled_symbols(training)
    select = partial(select_samples, folder=folder, read=read)
    try:
        selection = select(_recipe(settings, training))
        cohort = _coded(selection, training)
        if not (entry.unrelated_ids and entry.expression):
            _refuse_shared_patients(cohort, training)
        if not cohort.obstacle:
            selection, cohort = _without_replicates(selection, cohort, training, select)
            cohort = replace(cohort, data=with_training_hurdles(cohort.data, training.data))
    except InputError as error:
        raise type(error)(f"Validation cohort {entry.name}: {error}") from None
    covariates = training.coding.covariates
    return cohort, clinical_table(selection.table, selection.names, covariates, fewest_values=1)


def _recipe(settings: ValidationCohortSettings, training: Cohort) -> Recipe:
    entry = settings.entry
    horizon = training.data.outcome.horizon
    time = TrainingTime(training.time_scale, horizon) if horizon else None
    return Recipe(
        section=_SECTION,
        files=_files(entry, settings.files, training.simulated),
        outcome=_outcome(entry, settings.outcome),
        audit=settings.audit,
        columns=[covariate.column for covariate in training.coding.covariates],
        is_one_of_several=True,
        tables_are_optional=bool(entry.expression) and not entry.samples,
        usual_scale=training.coding.scale,
        reading=OutcomeReading(
            training=time, classes=training.classes, measured_in=training.coding.outcome_unit
        ),
    )


def _outcome(entry: CohortEntry, training: OutcomeSettings) -> OutcomeSettings:
    """Return the entry's outcome. A horizon or a unit in it is one that the entry itself states."""
    if stated := entry.outcome:
        return stated.model_copy(update={"transform": stated.transform or training.transform})
    unit = training.unit if isinstance(training.time, DateSettings) else None
    return training.model_copy(update={"horizon": None, "unit": unit})


def _files(entry: CohortEntry, training: CohortFiles | None, simulated: bool) -> CohortFiles:
    """Fill in what the entry leaves out. How to read a file is inherited only with that file."""
    keys = {key: getattr(entry, key) for key in CohortFiles.model_fields}
    keys["simulated"] = entry.simulated or simulated
    inherited = []
    if not entry.expression:
        inherited += ["expression", "scale", "quantity", "genes_in"]
    if training and not entry.samples and not (entry.expression and entry.unrelated_ids):
        inherited += ["samples", "id"]
    for key in inherited:
        keys[key] = keys[key] or getattr(training, key)
    return CohortFiles(**keys)


def _coded(selection: Selection, training: Cohort) -> Cohort:
    """Code the samples as new ones are. If no model can score them, they get no values."""
    genes, coding, symbols = training.genes, training.coding, training.symbols
    matrix, kept, scale = selection.matrix, selection.kept, selection.recipe.files.scale
    blank_clinical_rows(selection, [*genes, *coding.normalisation_genes])
    covariates = encode(selection.table, selection.names, coding.covariates)
    obstacle = unnormalised = ""
    try:
        typical = Typical.of(training.data)
        new = as_trained(matrix, kept, covariates.values, genes, coding, scale, symbols, typical)
        values, absent, flow, notes = new.expression, new.absent_genes, new.gene_flow, new.notes
        depth, unnormalised = new.log_depth, new.unnormalised
    except UnscorableError as error:
        values = np.full((len(genes), len(kept)), np.nan, dtype=np.float32)
        absent, notes, depth, obstacle = absent_genes(matrix, genes, symbols), [], None, str(error)
        flow = Flow("Genes in the expression file", matrix.genes)
        flow.drop("Cannot be scored", (True for _ in matrix.genes))
    if absent:
        notes.insert(
            0, f"The file lacks {counted(len(absent), 'training gene')}: {listing(absent)}."
        )
    if not scale:
        text = f"The values are on the scale {coding.scale}, as in training."
        notes.insert(0, Assumption("scale", text, f"{_SECTION}.scale"))
    expression = LogExpression(values, genes, absent, flow, notes, log_depth=depth)
    cohort = assemble(selection, coding, covariates, expression)
    warnings = cohort.warnings + scale_warnings(matrix, kept, scale or coding.scale)
    if lost := lost_to_dates(matrix, genes):
        warnings.append(lost)
    return replace(cohort, obstacle=obstacle, unnormalised=unnormalised, warnings=warnings)


def _refuse_shared_patients(cohort: Cohort, training: Cohort) -> None:
    for name, rows, theirs in _training_cohorts(training):
        for new, old in (cohort.samples, theirs.ids), (cohort.patients, training.patients[rows]):
            if shared := dict.fromkeys(new[i] for i, _ in sorted(same_labels([new], [old]))):
                raise InputError(
                    f"it shares patients with {name}: {listing(shared)}. Separate them with "
                    f"{_SECTION}.subset. If the two files only number their patients alike, set "
                    "unrelated_ids: true."
                )


def _without_replicates(
    selection: Selection, cohort: Cohort, training: Cohort, select: Callable[[Recipe], Selection]
) -> tuple[Selection, Cohort]:
    """Read the cohort again without replicates of training samples, if enough is then left."""
    pairs = _replicates(cohort, training, selection.recipe.audit.not_replicates)
    if not pairs:
        return selection, cohort
    names = listing(f"{cohort.samples[new]} of {old}" for new, old in pairs.items())
    obstacle = ""
    is_short = has_values(cohort.data.expression).sum() < ENOUGH_GENES
    if is_short and 2 * len(pairs) > len(cohort.samples):
        obstacle = (
            "Most of its samples look like training samples, and its genes are too few to show "
            "that the others are not."
        )
    else:
        recipe = replace(selection.recipe, replicates=tuple(selection.kept[list(pairs)].tolist()))
        try:
            others = select(recipe)
            selection, cohort = others, _coded(others, training)
        except InputError as error:
            obstacle = f"Too little is left without the replicates of training samples. {error}"
    if obstacle:
        nothing = np.full_like(cohort.data.expression, np.nan)
        cohort = replace(cohort, data=replace(cohort.data, expression=nothing), obstacle=obstacle)
    found = (
        f"Set aside as likely replicates of training samples: {counted(len(pairs), 'sample')} "
        f"({names})."
    )
    warning = (
        f"{found} Find out whether the cohorts share other patients, and leave those out with "
        f"{_SECTION}.subset."
    )
    notes = [Assumption("replicates", found, "not_replicates"), *cohort.notes]
    return selection, replace(cohort, notes=notes, warnings=[warning, *cohort.warnings])


def _replicates(cohort: Cohort, training: Cohort, not_replicates: list[str]) -> dict[int, str]:
    """Map each sample to the training sample that it replicates, and refuse outright copies.

    Each training cohort is compared by itself, as what sets cohorts apart would hide the rest.
    """
    ours, found = Profiles.of(cohort, cohort.data.expression), {}
    for name, rows, theirs in _training_cohorts(training):
        if pairs := sorted(copies(ours, theirs)):
            names = (f"{ours.ids[i]} is {theirs.ids[j]}" for i, j in pairs)
            raise InputError(
                f"it shares expression profiles with {name} ({listing(names)}). "
                "Leave them out of one cohort."
            )
        for new, old in sorted(replicates(ours, theirs, not_replicates)):
            found[new] = training.samples[rows][old]
    return found


def _training_cohorts(training: Cohort) -> Iterator[tuple[str, slice, Profiles]]:
    """Yield each cohort's name in messages, its places in the pool, and its samples."""
    named = {f"training cohort {part.name}": part.ids for part in training.parts}
    values, groups, start = training.data.expression, training.data.group_codes(), 0
    for name, ids in (named or {"training": training.samples}).items():
        rows = slice(start, start + len(ids))
        yield name, rows, Profiles(values[:, rows], ids, training.maleness[rows], groups[rows])
        start = rows.stop
