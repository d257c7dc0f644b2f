"""From new samples to the table of predictions, for `farmpipe predict` and for `load_model`."""

from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.libraries import failed_libraries, sample_floors
from farmpipe.cohorts.new_samples import NewSamples, read_new_samples
from farmpipe.cohorts.values.expression import log_expression
from farmpipe.core.arrays import Columns, Floats, Mask
from farmpipe.core.choices import Standardize
from farmpipe.core.errors import InputError
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import counted, listing
from farmpipe.core.transforms import TRANSFORMS
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.meaning import meaning
from farmpipe.deploy.scoring import score_new_samples, score_table
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.sample_table import SampleTable

_FILE_GENES = 5000
"""So many of a file's genes show a failed library as well as all of them would."""
_SURE_SDS = 3.0
"""A gene whose mean lies this far above the floor is detected in at least nine of ten training
samples, by Cantelli's inequality."""
_MOST_LOST = 1 / 3
"""A library has failed if it lacks this share of such genes, plus the root of their number for
chance. No sound real sample lacked as many."""


class Prediction(NamedTuple):
    table: Columns
    cautions: list[str]
    """What was done to these samples, or is doubtful about them."""
    meaning: list[str]
    """How to read the columns, whatever the samples."""


def predict_samples(
    frozen: FrozenModel,
    expression: Path | Source | Grid,
    samples: Sequence[Path | Source | SampleTable],
    standardize: Standardize,
    scale: str | None,
    annotation: Path | Source | None,
    keep_samples: Collection[str] = (),
) -> Prediction:
    """Read, check and score the samples. `samples` are the tables of their covariates.

    A failed library gets an empty row, unless `keep_samples` has its name or `all`. One with too
    few counts to be normalised always does.
    """
    new = read_new_samples(
        expression,
        samples,
        frozen.genes_to_read,
        frozen.coding,
        scale,
        frozen.selected_genes,
        frozen.symbols,
        annotation,
        frozen.typical,
        marks_failures=True,
    )
    reasons = [
        "" if name in keep_samples or "all" in keep_samples else reason
        for name, reason in zip(new.samples, failures(frozen, new), strict=True)
    ]
    for sample in np.flatnonzero(new.uncounted):
        reasons[sample] = "it has too few counts to be normalised, so that nothing can score it"
    is_sound = np.array([not reason for reason in reasons])
    if is_sound.all():
        table, cautions = _scored(frozen, new, standardize)
    else:
        names = list(compress(new.samples, ~is_sound))
        overruled = list(compress(new.samples, ~is_sound & ~new.uncounted))
        remedy = "Repeat the measurement"
        if overruled:
            which = "" if overruled == names else f" for {listing(overruled, 10)}"
            remedy += f", or overrule this{which} with --keep-samples"
        failed = (
            f"No score for {counted(len(names), 'sample')} whose library or assay failed: "
            f"{listing(names, 10)}. As for {names[0]}, {next(filter(None, reasons))}. {remedy}."
        )
        if not is_sound.any():
            raise InputError(failed)
        sound = new._replace(
            expression=new.expression[:, is_sound],
            covariates=new.covariates[:, is_sound],
            samples=list(compress(new.samples, is_sound)),
        )
        table, cautions = _scored(frozen, sound, standardize)
        table = {name: _with_gaps(column, is_sound) for name, column in table.items()}
        table |= {"sample": new.samples, "failed": reasons}
        cautions.append(failed)
    table["model"] = [frozen.name] * len(new.samples)
    return Prediction(table, cautions, meaning(frozen))


def failures(frozen: FrozenModel, new: NewSamples) -> list[str]:
    """Say for each sample why it is a failed library, or nothing if it is sound.

    The training cohort judges each sample by itself. A whole matrix also judges by its other
    samples, on genes that the model does not know.
    """
    if not frozen.genes:
        return [""] * len(new.samples)
    (mean, sd), floors = frozen.typical, sample_floors(new.expression)
    is_sure = ((mean - _SURE_SDS * sd)[:, None] > floors) & ~np.isnan(new.expression)
    lost, sure = np.sum(is_sure & (new.expression == floors), axis=0), is_sure.sum(axis=0)
    rows, scale = evenly_spaced(np.arange(len(new.matrix.genes)), _FILE_GENES), new.coding.scale
    logs = log_expression(
        new.matrix, rows, np.arange(len(new.samples)), "linear" if scale == "counts" else scale
    )
    reasons = [""] * len(new.samples)
    for sample in np.flatnonzero(failed_libraries(logs)):
        reasons[sample] = "it detects far fewer genes than the other samples, or is unlike them"
    for sample in np.flatnonzero(lost > _MOST_LOST * sure + np.sqrt(sure)):
        share = lost[sample] / sure[sample]
        reasons[sample] = f"it lacks {share:.0%} of the genes that training samples detect"
    return reasons


def _scored(
    frozen: FrozenModel, new: NewSamples, standardize: Standardize
) -> tuple[Columns, list[str]]:
    """Return the table of these samples, with the cautions about them."""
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
    cautions = [*new.notes, *scores.notes]
    scales = {new.coding.scale, frozen.coding.scale}
    # Abundances with a floor become log2(x + 1), whether or not the file has them logged.
    is_alike = len(scales) == 1 or (
        scales == {"log", "linear"} and new.coding.pseudocount is not None
    )
    if not is_alike and standardize == "training" and not scores.ranks_only:
        cautions.append(
            f"The model is for values on the scale {frozen.coding.scale}. If these are from "
            "another platform, the predictions do not hold until `farmpipe calibrate` has made a "
            "model for it. A few samples cannot always show that."
        )
    return table, cautions


def _with_gaps(column: Sequence | np.ndarray, is_scored: Mask) -> np.ndarray:
    """Spread a column of the scored samples over all, with the others' cells missing."""
    values = np.asarray(column)
    whole = np.full(len(is_scored), np.nan if values.dtype.kind == "f" else None)
    whole[is_scored] = values
    return whole


def _filled_covariates(frozen: FrozenModel, covariates: Floats) -> list[str]:
    """Name, for each sample, the covariates that it lacks."""
    columns = list(frozen.coding.covariate_rows())
    return [
        ", ".join(covariate.column for covariate, rows in columns if missing[rows].any())
        for missing in np.isnan(covariates.T)
    ]
