"""`farmpipe calibrate`: freeze a model for another platform."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.cohorts.known_samples import read_known_outcomes, read_old_scores
from farmpipe.cohorts.new_samples import NewSamples, read_new_samples
from farmpipe.cohorts.outcomes.classes import members_of
from farmpipe.cohorts.outcomes.reading import OutcomeReading
from farmpipe.cohorts.outcomes.time_scales import TrainingTime
from farmpipe.cohorts.values.scale import looks_unlogged
from farmpipe.commands.arguments import named_file
from farmpipe.commands.outputs import check_output
from farmpipe.core.arrays import Indices
from farmpipe.core.choices import Patients
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Multiclass
from farmpipe.core.text import listing
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.meaning import call_notes
from farmpipe.deploy.model_file import read_model, save_model
from farmpipe.deploy.references.trace import Origin
from farmpipe.deploy.scoring import RANKS_ONLY, check_complete
from farmpipe.deploy.transfer.bridging import by_bridging
from farmpipe.deploy.transfer.new_platform import (
    NewPlatform,
    Transferred,
    training_range,
    working_genes,
)
from farmpipe.evaluation.transfer import by_classes, by_outcomes
from farmpipe.readers.files.source import Source

_OF_SAMPLES = "sample"
"""The `--prevalence` that is the samples' own."""
_CLASS_SHARE = re.compile(r"(.+?)=([^,=]+)(?:,|$)")
_ROUNDED = 0.02
"""How far from 1 the stated shares of the classes may sum."""


def calibrate(
    model: Path,
    expression: Path | Source,
    output: Path,
    scores: Path | None = None,
    samples: Sequence[Path] = (),
    prevalence: str | None = None,
    scale: str | None = None,
    annotation: Path | None = None,
    outcome: Mapping[str, Any] | None = None,
    patients: Patients | None = None,
) -> None:
    """Write the new model, and print how well the platforms agree.

    `outcome` holds the keys of the config's `outcome` in which `samples` differ from training.
    `patients` says whether those samples trained the model, which is otherwise inferred.
    """
    matrix, tables = named_file(expression), [named_file(table) for table in samples]
    old = named_file(scores) if scores else None
    symbols = named_file(annotation, is_annotation=True) if annotation else None
    check_output(output, [model, matrix, old, symbols, *tables])
    if output.suffix.lower() != ".parquet":
        raise InputError(f"The output is a model. End the name {output} in .parquet.")
    if scores and (prevalence or outcome or patients):
        raise InputError(
            "Give either --scores, or outcomes with --prevalence. Bridging samples keep the risks "
            "of the old platform, and need no outcome."
        )
    if not scores and not samples:
        raise InputError(
            "Give --scores, with these samples' scores on the old platform, or --samples and "
            "--prevalence, with their outcomes."
        )
    frozen = read_model(model)
    training_range(frozen)
    shares = [] if scores else _shares(prevalence, frozen)
    new = _read(frozen, matrix, tables, scale, symbols)
    if old:
        transferred, report = _from_scores(frozen, new, old)
    else:
        transferred, report = _from_outcomes(frozen, new, tables, outcome or {}, shares, patients)
    save_model(output, transferred)
    print(*new.notes, transferred.transfer, *report, *call_notes(transferred), sep="\n")
    print(f"Wrote {output}. Next: farmpipe predict {shlex.quote(str(output))} EXPRESSION")


def _shares(prevalence: str | None, frozen: FrozenModel) -> list[float]:
    """Return the stated prevalence, or that of each class, or nothing for that of the samples."""
    if prevalence == _OF_SAMPLES:
        return []
    if frozen.model.link.scored_classes:
        return _class_shares(prevalence or "", frozen.classes)
    if frozen.kind == "continuous":
        if prevalence is not None:
            raise InputError("A continuous outcome has no prevalence. Leave out --prevalence.")
        return []
    share = _number(prevalence or "")
    if not 0 < share < 1:
        raise InputError(
            "Set --prevalence to the share of positives, or of events by the horizon, where the "
            f"assay will be used, such as 0.12. Set it to {_OF_SAMPLES} only if these samples were "
            "not chosen by their outcome."
        )
    return [share]


def _class_shares(prevalence: str, classes: list[str]) -> list[float]:
    stated = {name.strip(): _number(share) for name, share in _CLASS_SHARE.findall(prevalence)}
    spellings = [members_of([name], stated, classes) for name in classes]
    shares = [stated[found[0]] if len(found) == 1 else np.nan for found in spellings]
    if not (all(share > 0 for share in shares) and abs(sum(shares) - 1) <= _ROUNDED):
        example = ",".join(f"{name}={1 / len(classes):.3f}" for name in classes)
        raise InputError(
            "Set --prevalence to the share of each class where the assay will be used, summing to "
            f"1, as in {shlex.quote(example)}. Set it to {_OF_SAMPLES} only if these samples were "
            "not chosen by their class."
        )
    return [share / sum(shares) for share in shares]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _read(
    frozen: FrozenModel,
    expression: Source,
    samples: Sequence[Source],
    scale: str | None,
    annotation: Source | None,
) -> NewSamples:
    """Read the file, and learn what reads its platform. Counts get a profile of their own.

    The platform's means take the place of the probes' offsets, so a gene's id changes no score.
    """
    genes = frozen.genes_to_read
    coding = replace(frozen.coding, normalisation_genes=genes, profile=[], probe_offsets={})
    if coding.pseudocount is not None:
        # Another platform's logs stay as they are, unless they show a floor of their own.
        coding = replace(coding, pseudocount=1.0)
    new = read_new_samples(
        expression, samples, genes, coding, scale, frozen.selected_genes, frozen.symbols, annotation
    )
    is_large = looks_unlogged(new.matrix, np.arange(len(new.samples)))
    coding = replace(new.coding, large_values=is_large)
    if not coding.profile:
        coding = replace(coding, normalisation_genes=[])
    return new._replace(coding=coding)


def _from_scores(frozen: FrozenModel, new: NewSamples, scores: Source) -> Transferred:
    link = frozen.model.link
    old = read_old_scores(new.matrix, scores, list(link.named("score", frozen.model.weights)))
    if old.calibration - ({RANKS_ONLY} if frozen.model.pooled else set()):
        raise InputError(
            f"{scores.path} holds scores that only rank their samples, as from --standardize "
            "cohort. Give this model's scores on its own platform, or outcomes with --samples and "
            "--prevalence."
        )
    if others := sorted(old.models - {frozen.name}):
        raise InputError(
            f"{scores.path} holds scores of the model {listing(others)}, and this model is "
            f"{frozen.name}. Run `farmpipe predict` with this model on the old platform's values."
        )
    platform, notes = _platform(frozen, new, old.kept)
    transferred, report = by_bridging(
        platform, link.gathered("score", old.scores), [new.samples[i] for i in old.kept]
    )
    return Transferred(transferred, [*old.notes, *notes, *report])


def _from_outcomes(
    frozen: FrozenModel,
    new: NewSamples,
    tables: Sequence[Source],
    changes: Mapping[str, Any],
    shares: list[float],
    patients: Patients | None,
) -> Transferred:
    trained = {**frozen.coding.outcome, "type": frozen.kind}
    time = TrainingTime(frozen.time_scale, frozen.horizon) if frozen.horizon else None
    reading = OutcomeReading(
        training=time, classes=frozen.classes, measured_in=frozen.coding.outcome_unit
    )
    known = read_known_outcomes(new.matrix, tables, trained, changes, reading)
    platform, notes = _platform(frozen, new, known.kept)
    if patients:
        origin = Origin(patients, f"The samples are stated to be {patients} patients")
    else:
        origin = platform.origin(known.outcome, [new.samples[i] for i in known.kept])
    if isinstance(known.outcome, Multiclass):
        transferred, report = by_classes(platform, known.outcome, shares, origin)
    else:
        prevalence = shares[0] if shares else None
        transferred, report = by_outcomes(platform, known.outcome, prevalence, origin)
    return Transferred(transferred, [*known.notes, *notes, *report])


def _platform(frozen: FrozenModel, new: NewSamples, kept: Indices) -> tuple[NewPlatform, list[str]]:
    """Return the kept samples if they have what the model needs, with notes on what they lack."""
    expression, covariates = new.expression[:, kept], new.covariates[:, kept]
    values, lacking = expression[: len(frozen.genes)], np.isin(frozen.genes, new.absent_genes)
    values[:] = working_genes(frozen, values, new.coding.scale, lacking)
    absent = np.all(np.isnan(values), axis=1)
    notes = check_complete(frozen, absent, covariates, [new.samples[i] for i in kept])
    return NewPlatform(frozen, expression, covariates, new.coding), notes
