"""`farmpipe predict`: score new samples with a frozen model."""

import sys
from collections.abc import Sequence
from pathlib import Path

from farmpipe.commands.arguments import named_file
from farmpipe.commands.outputs import check_output
from farmpipe.core.choices import Standardize
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_model
from farmpipe.deploy.prediction import predict_samples
from farmpipe.readers.files.source import Source
from farmpipe.storage.tsv import print_tsv, write_tsv


def predict(
    model: Path,
    expression: Path | Source,
    samples: Sequence[Path] = (),
    output: Path | None = None,
    standardize: Standardize = "training",
    scale: str | None = None,
    annotation: Path | None = None,
    keep_samples: Sequence[str] = (),
) -> None:
    """Write the scores to `output`, or print them. Notes go to standard error."""
    matrix, tables = named_file(expression), [named_file(table) for table in samples]
    symbols = named_file(annotation, is_annotation=True) if annotation else None
    if output:
        check_output(output, [model, matrix, symbols, *tables])
        _check_suffix(output)
    frozen = read_model(model)
    table, cautions, meaning = predict_samples(
        frozen, matrix, tables, standardize, scale, symbols, keep_samples
    )
    if output:
        write_tsv(output, table)
    else:
        print_tsv(sys.stdout, table)
    for note in [*cautions, *meaning]:
        print(note, file=sys.stderr)


def _check_suffix(output: Path) -> None:
    if output.suffix.lower() in (".csv", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip"):
        raise InputError(f"The scores are tab-separated text. End the name {output} in .tsv.")
