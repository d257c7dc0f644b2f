"""A validation cohort: other patients, with the training cohort's genes and coding."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from farmpipe.cohorts.audit.hurdles import with_training_hurdles
from farmpipe.cohorts.audit.overlap import same_profiles
from farmpipe.cohorts.audit.replicates import ENOUGH_GENES, replicates_across
from farmpipe.cohorts.audit.witnesses import Witnesses
from farmpipe.cohorts.building import Recipe, Selection, assemble, select_samples
from farmpipe.cohorts.clinical_rows import blank_clinical_rows
from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.gene_identity import with_settled_symbols
from farmpipe.cohorts.genes.matched_genes import absent_genes, lost_to_dates
from farmpipe.cohorts.ids import simplified
from farmpipe.cohorts.new_samples import align
from farmpipe.cohorts.outcomes.reading import OutcomeReading
from farmpipe.cohorts.outcomes.time_scales import TrainingTime
from farmpipe.cohorts.sample_tables.clinical import encode
from farmpipe.cohorts.values.expression import LogExpression
from farmpipe.cohorts.values.scale import scale_warnings
from farmpipe.config.entries import CohortEntry
from farmpipe.config.files import CohortFiles
from farmpipe.config.inputs import ValidationCohortSettings
from farmpipe.config.outcome import DateSettings, OutcomeSettings
from farmpipe.core.arrays import Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError, UnscorableError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import has_values
from farmpipe.core.text import counted, listing
from farmpipe.readers.matrix import WorkingMatrix

_SECTION = "validation"


def load_validation_cohort(
    settings: ValidationCohortSettings, training: Cohort, folder: Path = Path()
) -> Cohort:
    """Read a cohort as `training` was read, and refuse one that shares patients with it."""
    entry, training = settings.entry, with_settled_symbols(training)
    try:
        recipe = _recipe(settings, training)
        selection = select_samples(recipe, folder)
        cohort = _coded(selection, training)
        if not (entry.unrelated_ids and entry.expression):
            _refuse_shared_patients(cohort, training)
        if cohort.obstacle:
            return cohort
        if pairs := _replicates(cohort, training, settings.audit.not_replicates):
            found = _describe_replicates(pairs, cohort, training)
            recipe = replace(recipe, replicates=tuple(selection.kept[list(pairs)].tolist()))
            cohort = _without_replicates(cohort, recipe, training, folder)
            warning = (
                f"{found} Find out whether the cohorts share other patients, and leave those out "
                f"with {_SECTION}.subset."
            )
            cohort = replace(
                cohort, notes=[found, *cohort.notes], warnings=[warning, *cohort.warnings]
            )
    except InputError as error:
        raise InputError(f"Validation cohort {entry.name}: {error}") from None
    return replace(cohort, data=with_training_hurdles(cohort.data, training.data))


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
    if own := entry.outcome:
        return own.model_copy(update={"transform": own.transform or training.transform})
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
    recipe = selection.recipe
    blank_clinical_rows(selection, [*training.genes, *training.coding.normalisation_genes])
    coding, scale = training.coding, recipe.files.scale
    covariates = encode(selection.table, selection.names, coding.covariates)
    matrix, kept, setting = selection.matrix, selection.kept, f"{_SECTION}.scale"
    obstacle = unnormalised = ""
    try:
        expression, unnormalised, *_ = align(
            matrix,
            kept,
            training.genes,
            coding,
            scale,
            setting,
            training.symbols,
            Typical.of(training.data),
        )
    except UnscorableError as error:
        expression, obstacle = _no_expression(matrix, kept, training), str(error)
    if absent := expression.absent_genes:
        lacking = f"The file lacks {counted(len(absent), 'training gene')}: {listing(absent)}."
        expression = expression._replace(notes=[lacking, *expression.notes])
    if not scale:
        note = Assumption(
            "scale", f"The values are on the scale {coding.scale}, as in training.", setting
        )
        expression = expression._replace(notes=[note, *expression.notes])
    cohort = assemble(selection, coding, covariates, expression)
    doubts = scale_warnings(matrix, kept, scale or coding.scale, setting)
    if lost := lost_to_dates(matrix, training.genes):
        doubts.append(lost)
    warnings = cohort.warnings + doubts
    return replace(cohort, obstacle=obstacle, unnormalised=unnormalised, warnings=warnings)


def _no_expression(matrix: WorkingMatrix, samples: Indices, training: Cohort) -> LogExpression:
    genes = training.genes
    flow = Flow("Genes in the expression file", matrix.genes)
    flow.drop("Cannot be scored", (True for _ in matrix.genes))
    values = np.full((len(genes), len(samples)), np.nan, dtype=np.float32)
    return LogExpression(values, genes, absent_genes(matrix, genes, training.symbols), flow, [])


def _without_replicates(cohort: Cohort, recipe: Recipe, training: Cohort, folder: Path) -> Cohort:
    """Read the cohort again without its replicates, or mark it unusable if too little is left."""
    is_short = has_values(cohort.data.expression).sum() < ENOUGH_GENES
    if is_short and 2 * len(recipe.replicates) > len(cohort.samples):
        obstacle = (
            "Most of its samples look like training samples, and its genes are too few to show "
            "that the others are not."
        )
    else:
        try:
            return _coded(select_samples(recipe, folder), training)
        except InputError as error:
            obstacle = f"Too little is left without the replicates of training samples. {error}"
    nothing = np.full_like(cohort.data.expression, np.nan)
    return replace(cohort, data=replace(cohort.data, expression=nothing), obstacle=obstacle)


def _describe_replicates(pairs: dict[int, int], cohort: Cohort, training: Cohort) -> Assumption:
    names = (f"{cohort.samples[new]} of {training.samples[old]}" for new, old in pairs.items())
    text = (
        f"Set aside as likely replicates of training samples: {counted(len(pairs), 'sample')} "
        f"({listing(names)})."
    )
    return Assumption("replicates", text, "not_replicates")


def _refuse_shared_patients(cohort: Cohort, training: Cohort) -> None:
    for name, ids, rows in _training_cohorts(training):
        patients = [training.patients[row] for row in rows]
        for new, old in (cohort.samples, ids), (cohort.patients, patients):
            known = set(map(simplified, old))
            if shared := dict.fromkeys(each for each in new if simplified(each) in known):
                raise InputError(
                    f"it shares patients with {name}: {listing(shared)}. Separate them with "
                    f"{_SECTION}.subset. If the two files only number their patients alike, set "
                    "unrelated_ids: true."
                )


def _replicates(cohort: Cohort, training: Cohort, not_replicates: list[str]) -> dict[int, int]:
    """Map each sample to the training sample that it replicates, and refuse outright copies.

    Each training cohort is compared by itself, as what sets cohorts apart would hide the rest.
    """
    new = cohort.data.expression
    replicates: dict[int, int] = {}
    for name, ids, rows in _training_cohorts(training):
        old = training.data.expression[:, rows[0] : rows[-1] + 1]
        if pairs := same_profiles(new, old):
            names = (f"{cohort.samples[i]} is {ids[j]}" for i, j in pairs)
            raise InputError(
                f"it shares expression profiles with {name} ({listing(names)}). "
                "Leave them out of one cohort."
            )
        maleness = np.array(cohort.maleness + training.maleness[rows[0] : rows[-1] + 1])
        witnesses = Witnesses([*cohort.samples, *ids], maleness, not_replicates)
        replicates |= {i: int(rows[j]) for i, j in replicates_across(new, old, witnesses).items()}
    return replicates


def _training_cohorts(training: Cohort) -> list[tuple[str, list[str], Indices]]:
    """Return what a message calls each, the ids in its files, and its samples, which adjoin."""
    rows = training.data.outcome.cohort_rows()
    if not training.parts:
        return [("training", training.samples, rows[0])]
    parts = enumerate(training.parts)
    return [(f"training cohort {part.name}", part.ids, rows[code]) for code, part in parts]
