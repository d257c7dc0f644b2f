"""The line of the config that trains on the genes that validation cohorts have too."""

import math
from collections.abc import Sequence

import yaml

from farmpipe.config.entries import ValidationSettings
from farmpipe.config.files import FileSettings, SharedGenes, SharedMatrix
from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.text import joined


def lacks_genes(cohort: Cohort) -> bool:
    """Tell whether a validation cohort lacks training genes, or too many that normalise counts."""
    return bool(cohort.absent_genes or (cohort.obstacle and cohort.coding.normalisation_genes))


def shared_genes_advice(config: Config, lacking: Sequence[ValidationSettings]) -> str:
    """Give the `data.genes` line for these cohorts.

    Of several training cohorts, those of counts need it, since it also limits the genes that
    normalise them. Without counts, any one will do.
    """
    entries = [entry for entry in config.entries if entry.scale == "counts"] or config.entries[:1]
    steps = []
    for entry in entries:
        place = "under data" if config.only_entry else f"in the entry {entry.name} of data"
        steps.append(f"by this line {place}:\n\n  genes: {_value(entry.shared_genes, lacking)}\n")
    return (
        f"To train on the genes shared with {joined(cohort.name for cohort in lacking)}, set "
        f"data.genes {'and '.join(steps)}"
        "Do so only if those files hold all that was measured. Genes that were chosen by their "
        "samples' outcomes inflate every figure.\n"
    )


def _value(before: SharedGenes, lacking: Sequence[ValidationSettings]) -> str:
    """Return the key's value as a line of YAML. It keeps what that key already asks for."""
    matrices = [*before.shared_with, *map(_matrix, lacking)]
    genes = SharedGenes(shared_with=list(dict.fromkeys(matrices)), among=before.among)
    plain = genes.model_dump(exclude_defaults=True)
    return yaml.safe_dump(
        plain, default_flow_style=True, sort_keys=False, width=math.inf, allow_unicode=True
    )


def _matrix(cohort: ValidationSettings) -> str | SharedMatrix:
    file = cohort.expression
    keys = (
        file.model_dump(include=set(FileSettings.model_fields))
        if isinstance(file, FileSettings)
        else {"path": file}
    )
    matrix = SharedMatrix(
        **keys, quantity=cohort.quantity, genes_in=cohort.genes_in, annotation=cohort.annotation
    )
    return matrix.path if matrix == SharedMatrix(path=matrix.path) else matrix
