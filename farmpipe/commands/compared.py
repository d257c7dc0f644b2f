"""What `farmpipe check` says of the entries of `compare`."""

from collections.abc import Mapping
from pathlib import Path

from farmpipe.cohorts.genes.signatures import match_signature
from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.gene_lists import ListedGene
from farmpipe.core.text import counted, listing
from farmpipe.methods.compared.loading import new_estimator

_MOST_NAMED = 10

Signatures = Mapping[str, list[ListedGene]]


def check_compared(config: Config, cohort: Cohort, study: Path) -> Signatures:
    """Make each estimator and match each signature, and print what was found."""
    signatures, lines = {}, []
    for entry in config.compare:
        signatures[entry.name] = listed = match_signature(entry, cohort, study)
        if entry.estimator:
            new_estimator(entry.name, entry.estimator, entry.params, cohort.data.outcome.kind)
            how = entry.estimator
        elif listed[0].weight is None:
            how = "weights fitted in each split" if config.evaluation.splits else "weights fitted"
        else:
            how = "weights as given"
        genes = _found(listed, cohort) if listed else "all genes"
        lines.append(f"  {entry.name}: {how}, on {genes}.")
    if lines:
        print("To compare with\n", *lines, "", sep="\n")
    return signatures


def absent_notes(signatures: Signatures, validation: Cohort) -> list[str]:
    """Name the signatures of which a validation cohort lacks more genes than training does."""
    notes = []
    for name, listed in signatures.items():
        if _missing(listed, validation) != [gene.name for gene in listed if not gene.rows]:
            notes.append(f"{name} is judged here on {_found(listed, validation)}.")
    return notes


def _found(listed: list[ListedGene], cohort: Cohort) -> str:
    missing = _missing(listed, cohort)
    text = f"{len(listed) - len(missing):,} of its {counted(len(listed), 'gene')}"
    if missing:
        text += f" ({len(missing):,} missing: {listing(missing, _MOST_NAMED)})"
    return text


def _missing(listed: list[ListedGene], cohort: Cohort) -> list[str]:
    absent = set(cohort.absent_genes)
    return [gene.name for gene in listed if absent.issuperset(cohort.genes[r] for r in gene.rows)]
