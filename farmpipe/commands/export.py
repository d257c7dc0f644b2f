"""`farmpipe export`: write a frozen model for use without farmpipe."""

from pathlib import Path

from farmpipe.commands.outputs import check_output
from farmpipe.core.choices import Scale
from farmpipe.core.errors import InputError
from farmpipe.deploy.export.explanation import scale_in_words
from farmpipe.deploy.export.formula import Formula
from farmpipe.deploy.export.r_script import as_r_script
from farmpipe.deploy.export.table import as_table
from farmpipe.deploy.export.workbook.layout import as_workbook
from farmpipe.deploy.model_file import read_model
from farmpipe.storage.atomic import replacing

_WRITERS = {".xlsx": as_workbook, ".r": as_r_script, ".tsv": as_table}


def export(model: Path, output: Path, scale: Scale | None = None) -> None:
    """Write the form that the output's suffix names. `scale` is that of the values to score."""
    check_output(output, [model])
    if (write := _WRITERS.get(output.suffix.lower())) is None:
        raise InputError(
            f"End the name {output} in .xlsx for a workbook, .R for an R function, or .tsv for a "
            "table of weights."
        )
    formula = Formula(read_model(model), scale)
    if formula.normalises and not formula.frozen.coding.normalisation_genes:
        raise InputError(
            "This model has no typical counts by which to normalise one sample. Calibrate it on "
            "counts with `farmpipe calibrate --scale counts`, and export that model."
        )
    content = write(formula)
    with replacing(output) as temporary:
        temporary.write_bytes(content)
    takes = f" It takes {scale_in_words(formula)}." if formula.frozen.genes else ""
    print(f"Wrote {formula.frozen.name} to {output}.{takes}")
