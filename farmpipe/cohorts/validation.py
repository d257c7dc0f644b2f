"""A validation cohort: other patients, with the training cohort's genes and coding."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.cohorts import groups
from farmpipe.cohorts.covariates import column_of, encode
from farmpipe.cohorts.ids import simplified
from farmpipe.cohorts.loading import outcome_columns, select_samples
from farmpipe.cohorts.new_samples import align
from farmpipe.cohorts.samples import read_samples
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.rows import evenly_spaced, varying
from farmpipe.core.text import counted, listing

_DATA_KEY = re.compile(r"\bdata\.(?=(scale|id|subset|samples|quantity|genes_in|expression)\b)")
_SAME_PROFILE = 0.999
_FEWEST_TO_CORRELATE = 20


def load_validation_cohort(
    settings: dict[str, Any], training: Cohort, folder: Path = Path()
) -> Cohort:
    """From `data`, `outcome`, `group`, and `validation`, which holds one entry."""
    entry = settings["validation"]
    try:
        cohort = _read(settings, training, folder)
        if not (entry["unrelated_ids"] and entry["expression"]):
            _refuse_shared_patients(cohort, training)
        _refuse_shared_profiles(cohort, training)
    except InputError as error:
        message = _DATA_KEY.sub("validation.", str(error))
        raise InputError(f"Validation cohort {entry['name']}: {message}") from None
    return cohort


def _inherited(entry: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    """Settings on how to read a file are inherited only together with that file."""
    keys = ["simulated"]
    if not entry["expression"]:
        keys += ["expression", "scale", "quantity", "genes_in"]
    if not entry["samples"] and not (entry["expression"] and entry["unrelated_ids"]):
        keys += ["samples", "id"]
    return entry | {key: entry[key] or data[key] for key in keys}


def _read(settings: dict[str, Any], training: Cohort, folder: Path) -> Cohort:
    entry, coding, group = settings["validation"], training.coding, settings["group"]
    data = _inherited(entry, settings["data"])
    outcome = entry["outcome"] or settings["outcome"]
    if outcome["time"] and not outcome["horizon"]:
        outcome = outcome | {"horizon": training.data.outcome.horizon}
    columns = [*outcome_columns(outcome), *(covariate.column for covariate in coding.covariates)]
    may_not_apply = bool(entry["expression"]) and not entry["samples"]
    samples = read_samples(data, folder, columns, tables_are_optional=may_not_apply)
    named = select_samples(samples, data["subset"], outcome)
    has_group = group and samples.table.find(column_of(group))
    codes, patients = groups.find_groups(samples, group if has_group else None)
    kept, names = samples.flow.kept, groups.distinct_names(samples.names)
    covariates, notes = encode(samples.table.take(kept), names, coding.covariates)
    aligned = align(samples.matrix, kept, training.genes, coding, data["scale"], "data.scale")
    absent = [training.genes[row] for row in np.flatnonzero(aligned.absent)]
    if absent:
        notes.append(f"The file lacks {counted(len(absent), 'training gene')}: {listing(absent)}.")
    return replace(
        training,
        data=Dataset(aligned.expression, named.outcome, covariates, codes),
        samples=names,
        outcome_name=outcome["column"],
        time_name=outcome["time"] or "",
        classes=named.classes,
        patients=patients,
        absent_genes=absent,
        simulated=data["simulated"],
        sample_flow=samples.flow.steps,
        gene_flow=aligned.genes.steps,
        notes=samples.notes + notes + aligned.notes,
    )


def _refuse_shared_patients(cohort: Cohort, training: Cohort) -> None:
    for new, old in (cohort.samples, training.samples), (cohort.patients, training.patients):
        known = set(map(simplified, old))
        if shared := dict.fromkeys(name for name in new if simplified(name) in known):
            raise InputError(
                f"it shares patients with training: {listing(shared)}. Separate them with "
                "data.subset. If the two files only number their patients alike, set "
                "unrelated_ids: true."
            )


def _refuse_shared_profiles(cohort: Cohort, training: Cohort) -> None:
    genes = evenly_spaced(np.flatnonzero(~np.isin(training.genes, cohort.absent_genes)), 2000)
    old, new = (side.data.expression[genes].astype(np.float64) for side in (training, cohort))
    if pairs := np.argwhere(_same_profiles(new, old)).tolist():
        names = (f"{cohort.samples[i]} is {training.samples[j]}" for i, j in pairs)
        raise InputError(
            f"it shares expression profiles with training ({listing(names)}). "
            "Leave them out of one cohort."
        )


def _same_profiles(new: Floats, old: Floats) -> Mask:
    """(new samples, old samples). Correlation finds a copy even after rounding or a shift."""
    varies = varying(old)
    if varies.sum() < _FEWEST_TO_CORRELATE:
        return np.array([np.isclose(old.T, one, equal_nan=True).all(axis=1) for one in new.T])
    mean = np.nanmean(old[varies], axis=1, keepdims=True)
    spread = np.nanstd(old[varies], axis=1, keepdims=True)

    def direction(values: Floats) -> Floats:
        deviations = np.nan_to_num(values[varies] - mean)
        deviations = (deviations - deviations.mean(axis=0)) / np.maximum(spread, np.median(spread))
        return deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-12)

    return direction(new).T @ direction(old) > _SAME_PROFILE
