"""`farmpipe predict`: score new samples with a frozen model."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import assert_never

import numpy as np

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.commands.arguments import named_file
from farmpipe.commands.outputs import check_output
from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.links import HazardLink, IdentityLink, LogitLink
from farmpipe.core.transforms import TRANSFORMS
from farmpipe.deploy.calls import call_notes
from farmpipe.deploy.covariates import columns_of
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.model_file import read_model
from farmpipe.deploy.platforms import POOLED
from farmpipe.deploy.scoring import Standardize, score_new_samples, score_table
from farmpipe.storage.tsv import print_tsv, write_tsv


def predict(
    model: Path,
    expression: Path,
    samples: Sequence[Path] = (),
    output: Path | None = None,
    standardize: Standardize = "training",
    scale: str | None = None,
    annotation: Path | None = None,
) -> None:
    """Write the scores to `output`, or print them. Notes go to standard error."""
    matrix, tables = named_file(expression), [named_file(table) for table in samples]
    if output:
        check_output(output, [model, annotation, *(file.path for file in (matrix, *tables))])
        _check_suffix(output)
    frozen = read_model(model)
    new = read_new_samples(
        matrix,
        tables,
        frozen.genes_to_read,
        frozen.coding,
        scale,
        frozen.selected_genes,
        frozen.symbols,
        annotation,
        frozen.typical,
    )
    scores = score_new_samples(
        frozen,
        new.expression,
        new.covariates,
        new.samples,
        standardize,
        new.absent_genes,
        new.unnormalised,
    )
    table = score_table(frozen, new.samples, scores, standardize)
    transform = TRANSFORMS.get(frozen.coding.outcome_transform)
    if transform and not scores.ranks_only:
        table["prediction"] = transform.undo(scores.score)
    if scores.filled_share.any():
        table["filled_share"] = scores.filled_share
    if np.isnan(new.covariates).any():
        table["filled_covariates"] = _filled_covariates(frozen, new.covariates)
    if output:
        write_tsv(output, table)
    else:
        print_tsv(sys.stdout, table)
    notes = [*new.notes, *scores.notes]
    if (
        new.coding.scale != frozen.coding.scale
        and standardize == "training"
        and not scores.ranks_only
    ):
        notes.append(
            f"The model is for values on the scale {frozen.coding.scale}. If these are from "
            "another platform, the predictions do not hold until `farmpipe calibrate` has made a "
            "model for it. A few samples cannot always show that."
        )
    for note in [*notes, *_meaning(frozen), *call_notes(frozen)]:
        print(note, file=sys.stderr)


def _check_suffix(output: Path) -> None:
    if output.suffix.lower() in (".csv", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip"):
        raise InputError(f"The scores are tab-separated text. End the name {output} in .tsv.")


def _filled_covariates(frozen: FrozenModel, covariates: Floats) -> list[str]:
    """Name, for each sample, the covariates that it lacks."""
    columns = list(columns_of(frozen.coding.covariates))
    return [
        ", ".join(covariate.column for covariate, rows in columns if missing[rows].any())
        for missing in np.isnan(covariates.T)
    ]


def _meaning(frozen: FrozenModel) -> list[str]:
    notes = ["The model was trained on simulated data."] if frozen.simulated else []
    if not frozen.genes:
        notes.append(f"The {frozen.method} model uses no gene.")
    if frozen.calibration:
        notes.append(frozen.calibration)
    if frozen.model.pooled:
        return [*notes, POOLED]
    match frozen.model.link:
        case HazardLink():
            when = f"time {frozen.horizon:g}"
            if frozen.time_scale.unit:
                when += f" ({frozen.time_scale.unit})"
            notes.append(f"survival_probability is that of no event by {when}.")
        case LogitLink():
            negative, positive = frozen.classes
            notes.append(f"probability is that of {positive}, against {negative}.")
        case IdentityLink():
            if transform := TRANSFORMS.get(frozen.coding.outcome_transform):
                notes.append(
                    f"score is on the natural log scale, {transform.form.format('outcome')}. "
                    "prediction is on the outcome's own scale: a typical value, below the mean."
                )
        case _:
            assert_never(frozen.model.link)
    return notes
