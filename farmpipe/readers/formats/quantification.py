"""What an RNA-seq quantifier writes for one sample: a column for each kind of value."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from farmpipe.readers.grid import Grid
from farmpipe.readers.sample_table import SampleTable


class _Format(NamedTuple):
    tool: str
    counts: str
    tpm: str


_FORMATS = (
    _Format("GDC STAR", "unstranded", "tpm_unstranded"),
    _Format("salmon", "NumReads", "TPM"),
    _Format("RSEM", "expected_count", "TPM"),
    _Format("kallisto", "est_counts", "tpm"),
)
_UNREAD_MEASURES = {"TPM", "FPKM", "RPKM", "Coverage", "FPKM_conf_lo", "FPKM_conf_hi"}
"""Columns of other quantifiers, such as StringTie. Two of them are never two samples."""
_STAR_FIRST_ROW = "N_unmapped"
_STAR_COLUMNS = 3
"""ReadsPerGene.out.tab has no header. Its counts are unstranded, then for each strand."""
_FIXED_NAMES = ("quant", "abundance", "ReadsPerGene")
"""The tools give these names to every sample's file, in a folder that is named for the sample."""


def as_one_sample(grid: Grid, scale: str) -> tuple[Grid, list[str]]:
    """Keep the column of a quantifier's file that suits `scale`, and say which it is.

    Any other file is returned as it is.
    """
    if _is_star(grid):
        if scale != "counts":
            raise _wrong_scale(grid, "STAR", "--scale counts")
        return _column(grid, 0, "STAR", "the unstranded counts")
    for tool, counts, tpm in _FORMATS:
        if counts in grid.columns and (tpm in grid.columns or "stranded_first" in grid.columns):
            column = {"counts": counts, "linear": tpm}.get(scale)
            if column is None or column not in grid.columns:
                raise _wrong_scale(grid, tool, "--scale counts, or --scale linear for its TPM,")
            return _column(grid, grid.columns.index(column), tool, f"the column {column}")
    if len(_UNREAD_MEASURES.intersection(grid.columns)) > 1:
        raise grid.source.fault(
            "its columns are several measures of one sample. Keep the gene ids and the measure "
            "that the model was trained on."
        )
    return grid, []


def _is_star(grid: Grid) -> bool:
    return grid.labels[0][0] == _STAR_FIRST_ROW and len(grid.columns) == _STAR_COLUMNS


def _wrong_scale(grid: Grid, tool: str, option: str) -> Exception:
    return grid.source.fault(
        f"this is one sample from {tool}, and no column has the scale of the model's training "
        f"file. Transform it as that file was, or give {option} if that comes to the same."
    )


def _column(grid: Grid, position: int, tool: str, what: str) -> tuple[Grid, list[str]]:
    sample = _sample_name(grid.source.path)
    one = replace(
        grid, columns=[sample], values=grid.values[:, [position]], samples=SampleTable({})
    )
    return one, [f"{grid.source.path.name} is one sample from {tool}, read from {what}."]


def _sample_name(path: Path) -> str:
    name = path.name.partition(".")[0]
    if name in _FIXED_NAMES:
        return path.absolute().parent.name
    return name.removesuffix("ReadsPerGene").rstrip("_")
