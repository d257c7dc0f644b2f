"""Long tables, which have a row for each well or measurement: which columns and rows count.

qPCR instruments and Olink write these. Their exports differ only in the names of the columns, and
in the settings and sections around the table.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source, as_cell
from farmpipe.readers.formats.instruments import sections
from farmpipe.readers.tables.cells import (
    NumberStyle,
    is_missing,
    is_number,
    is_undetermined,
    name_key,
    number_style,
)
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.id_columns import Label
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import check_table_size
from farmpipe.readers.tables.wells import CT_NAME, NO_CQ, implies_cycles

SHEETS = ("Results", "0")
"""QuantStudio's and Bio-Rad's workbooks have the wells on these sheets."""

_NAMES = {
    "sample": ("samplename", "sampleid", "sample"),
    "gene": (
        r"targetname|detector(name)?",
        r"gene(id|name|symbol)?",
        r"target|assay(name)?",
        r"symbol|probe(id)?|protein",
        r"(fam|vic|rox|evagreen|sybr)\w*name",
    ),
    "value": (
        CT_NAME,
        r"(c[tqт]|crt)mean|meanc[tq]|npx",
        r"(delta|d|δ)c[tq]|value|expression|counts?|tpm|fpkm|intensity|abundance",
    ),
}
"""The usual names of the three columns, as `name_key` has them. Earlier ones are preferred."""
_WELL = re.compile(r"well(position)?|chamberid")
_ROLE = re.compile(r"task|content|(sample|assay|well)type")
_CONTROL_ROLE = re.compile(
    r"(ntc|nrt|nac|blank|std|standard|(neg|pos|plate|sample|ext|inc|amp)[a-z]*(ctrl|control))\d*"
)
_NO_TEMPLATE = re.compile(r"(ntc|notemplate(control)?|h2o|water|blank)\d*")
_OMIT = re.compile(r"omit(ted)?|excluded?")
_CALL = re.compile(r"(ct)?call")
_MOST_COLUMNS = 100
"""A wider table is a matrix, whatever its columns are called."""


@dataclass(frozen=True)
class Measurements:
    """The rows of a long table that measure a gene in a sample."""

    source: Source
    columns: dict[str, str]
    """The names of the columns that give the `sample`, the `gene` and the `value`."""
    samples: list[str]
    genes: list[str]
    values: Floats
    is_cycles: bool
    words: list[str]
    """The word by which each row says that it gave no signal, or "". Its value is then NaN."""
    is_blank_well: Mask
    """The wells that were run and have no value. Among raw cycles they gave no signal either."""
    others: dict[str, list[str]]
    """The other columns, of which some describe the samples."""
    left_out: dict[str, list[str]]
    """The names of the rows that were left out, by the reason."""
    notes: list[str]

    def noting(self, *notes: str) -> "Measurements":
        return replace(self, notes=[*self.notes, *notes])


def header_line(source: Source, lines: list[str]) -> int | None:
    """Return the number of the first line that names a sample, a gene and a value."""
    forms = {role: "|".join(names) for role, names in _NAMES.items()}
    forms["gene"] += "|chamber"  # Fluidigm's first row has only the dye above the genes.
    for role, name in source.long or ():
        forms[role] += f"|{name_key(name)}" if name else ""
    return sections.header_line(lines, lambda keys: all(_matching(keys, f) for f in forms.values()))


def is_long(table: TextTable, wanted: Wanted) -> bool:
    return _positions(table.source, _header(table), wanted) is not None


def read_table(table: TextTable, wanted: Wanted) -> Measurements | None:
    """Read a table whose header `is_long`. None if its rows show that it is a matrix."""
    source, header = table.source, _header(table)
    if header != table.header:
        table = replace(table.skipping(1), header=header)
    positions = _positions(source, header, wanted) or {}
    table, width = sections.first_section(table), len(table.header)
    cells: list[list[str]] = [[] for _ in table.header]
    for number, row in table.rows():
        check_table_size(source, len(cells[0]) * width)
        if row == header:  # Several plates may have been pasted below each other.
            continue
        is_named = all(i < len(row) and row[i] for i in (positions["sample"], positions["gene"]))
        if is_named and len(row) <= positions["value"]:
            raise table.wrong_width(len(row), number)
        for column, cell in zip(cells, row + [""] * (width - len(row)), strict=True):
            column.append(sys.intern(cell))
    labels = list(zip(table.header, cells, strict=True))
    return _measurements(source, labels, positions, wanted, table.delimiter)


def read_frame(grid: Grid, wanted: Wanted) -> Measurements | None:
    """Read a long table that has typed columns, as from R or Parquet. None if it is a matrix."""
    source = grid.source._replace(decimal=".")
    names = [*(name for name, _ in grid.labels), *grid.columns]
    if grid.samples is not None or not (positions := _positions(source, names, wanted)):
        return None
    numbers = (list(map(as_cell, column.tolist())) for column in grid.values.T)
    labels = [*grid.labels, *zip(grid.columns, numbers, strict=True)]
    return _measurements(source, labels, positions, wanted, "\t")


def _header(table: TextTable) -> list[str]:
    """Return the names of the columns. Fluidigm's take two rows, as Sample above Name."""
    below = table.preview[0] if table.preview else []
    if len(table.header) > _MOST_COLUMNS or any(map(is_number, below)):
        return table.header
    tiers = list(map(" ".join, zip(table.header, below, strict=False)))
    return tiers if all(_candidates(table.source, tiers, r) for r in _NAMES) else table.header


def _matching(keys: Sequence[str], form: str | re.Pattern[str]) -> list[int]:
    return [i for i, key in enumerate(keys) if re.fullmatch(form, key)]


def _candidates(source: Source, header: list[str], role: str) -> list[int]:
    """Return the columns that `long` names for this role, or else those with the best name."""
    keys = list(map(name_key, header))
    if stated := getattr(source.long, role, None):
        exact = [i for i, name in enumerate(header) if name == stated]
        return exact or _matching(keys, re.escape(name_key(stated)))
    return next(filter(None, (_matching(keys, form) for form in _NAMES[role])), [])


def _positions(source: Source, header: list[str], wanted: Wanted) -> dict[str, int] | None:
    """Return the column of each role, or None for a table that is not known to be long."""
    if len(header) > _MOST_COLUMNS and not source.long:
        return None
    found = {role: _candidates(source, header, role) for role in _NAMES}
    is_stated = bool(getattr(source.long, "value", None))
    if not is_stated and (named := wanted.named_among(header)):
        found["value"] = [header.index(named)]
    if lacking := [role for role in found if not found[role]]:
        if not source.long:
            return None
        raise source.fault(
            f"no column is known to hold the {lacking[0]}. The columns are "
            f"{listing(filter(None, header), 20)}. To name it, {_remedy(source)}."
        )
    if not is_stated:
        names = [header[i] for i in found["value"]]
        found["value"] = [header.index(wanted.choose(source, names, "kinds of value"))]
    return {role: columns[0] for role, columns in found.items()}


def _remedy(source: Source) -> str:
    return source.setting("long", "{sample: NAME, gene: NAME, value: NAME}")


def _measurements(
    source: Source, labels: list[Label], positions: dict[str, int], wanted: Wanted, delimiter: str
) -> Measurements | None:
    columns = {role: labels[i][0] for role, i in positions.items()}
    samples, genes, cells = (labels[positions[role]][1] for role in _NAMES)
    has_wells = any(_WELL.fullmatch(name_key(name)) for name, _ in labels)
    if not (source.long or has_wells or len(set(samples)) < len(samples)):
        return None  # A row a sample is a matrix, even if its columns are called target and CT.
    reasons = _reasons_to_leave_out(labels, samples, genes)
    left_out: dict[str, list[str]] = {}
    for row, (reason, name) in sorted(reasons.items()):
        if not is_missing(cells[row]) or (samples[row] and genes[row]):
            left_out.setdefault(reason, []).append(name)
    rows = [row for row in range(len(cells)) if row not in reasons]
    if not rows:
        raise source.fault(
            f"no row has both a {columns['sample']} and a {columns['gene']}, apart from controls "
            f"and omitted wells. If other columns name them, {_remedy(source)}."
        )
    others = {
        name: [column[row] for row in rows]
        for i, (name, column) in enumerate(labels)
        if name and i not in positions.values()
    }
    samples, genes, cells = ([column[row] for row in rows] for column in (samples, genes, cells))
    words = [cell if is_undetermined(cell) else "" for cell in cells]
    is_cycles = wanted.scale == "ct" or implies_cycles(columns["value"], set(words))
    if is_cycles and not source.decimal:  # No cycle is in the thousands.
        source = source._replace(decimal="," if any("," in cell for cell in cells) else ".")
    style = number_style(dict.fromkeys(cells), source, delimiter) or NumberStyle()
    notes = style.notes(source, source.path.name)
    for name, calls in others.items():
        if is_cycles and _CALL.fullmatch(name_key(name)) and "Fail" in calls:
            words = [call if call == "Fail" else w for call, w in zip(calls, words, strict=True)]
            notes.append(f"A well whose {name} is Fail counts as one without a signal.")
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        try:
            values[row] = np.nan if words[row] else style.read(cell)
        except ValueError:
            raise source.fault(
                f"{cell[:40]!r} for {genes[row]} in sample {samples[row]} is not a number as the "
                "others are written. Correct it, or remove its row."
            ) from None
    is_blank = np.isnan(values) & np.array([has_wells or cell.upper() == NO_CQ for cell in cells])
    return Measurements(
        source, columns, samples, genes, values, is_cycles, words, is_blank, others, left_out, notes
    )


def _reasons_to_leave_out(
    labels: list[Label], samples: list[str], genes: list[str]
) -> dict[int, tuple[str, str]]:
    """Return, for each row that measures no sample's gene, the reason and a name for the row."""
    control = "controls and standards"
    reasons = {
        row: ("no sample or no gene", sample or gene)
        for row, (sample, gene) in enumerate(zip(samples, genes, strict=True))
        if is_missing(sample) or not gene
    }
    reasons |= {row: (control, samples[row]) for row in _rows_with(samples, _NO_TEMPLATE)}
    for name, cells in labels:
        if _ROLE.fullmatch(name_key(name)):
            reasons |= {row: (control, cells[row]) for row in _rows_with(cells, _CONTROL_ROLE)}
        elif _OMIT.fullmatch(name_key(name)):
            omitted = _rows_with(cells, re.compile("true|yes|1|wahr|vrai"))
            reasons |= {row: ("omitted", f"{genes[row]} in {samples[row]}") for row in omitted}
    return reasons


def _rows_with(cells: list[str], form: re.Pattern[str]) -> list[int]:
    found = {cell for cell in set(cells) if form.fullmatch(name_key(cell))}
    return [row for row, cell in enumerate(cells) if cell in found]
