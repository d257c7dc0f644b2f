"""GEO's SOFT files, of which a platform's table gives the symbols of its probes."""

from collections.abc import Collection, Iterator

from farmpipe.readers.files.source import Source, only_one
from farmpipe.readers.tables.sample_table import SampleTable, check_table_size

_BEGIN, _END = "!platform_table_begin", "!platform_table_end"


def is_soft(head: list[str]) -> bool:
    """Recognise a platform's or a family's file, or a platform's .annot, by its first lines."""
    marks = ("^platform", "^annotation", "^series", "!platform_")
    starts = {line[:20].lower() for line in head}
    is_data_set = any(start.startswith("^dataset") for start in starts)  # An ordinary matrix.
    return not is_data_set and any(start.startswith(marks) for start in starts)


def refuse(source: Source, head: list[str]) -> None:
    if is_soft(head):
        raise source.fault(
            "this is a SOFT file of a platform or a family. Give the series matrix as "
            f"the expression or as the sample table, and this file as {source.key('annotation')}."
        )


def read_platform(source: Source, lines: Iterator[str], probes: Collection[str]) -> SampleTable:
    """Read the platform that `sheet` names, or the one with the most of these probes.

    A family's samples, which are most of its file, follow its platforms and are not read.
    """
    tables: dict[str, SampleTable] = {}
    name = ""
    for line in lines:
        start = line[:30].lower()
        if start.startswith("^platform"):
            name = line.partition("=")[2].strip()
        elif start.startswith(_BEGIN):
            tables[name] = _read_table(source, lines)
        elif start.startswith("^sample") and tables:
            break
    if not tables:
        raise source.fault(
            f"it has no platform table ({_BEGIN}). Fetch the platform's full SOFT file. "
            "A sequencing platform has none, and needs no annotation."
        )
    if source.sheet:
        return tables[only_one(list(tables), source, "platforms")]
    wanted = set(probes)

    def found(table: SampleTable) -> int:
        return max(len(wanted.intersection(column.cells)) for column in table.columns.values())

    return max(tables.values(), key=found)


def _read_table(source: Source, lines: Iterator[str]) -> SampleTable:
    """Read to the closing line. Cells are never quoted, so a quotation mark is only text."""
    header = next(lines, "").rstrip("\n").split("\t")
    rows: list[list[str]] = []
    for line in lines:
        if line[:30].lower().startswith(_END):
            break
        cells = [cell.strip() for cell in line.split("\t")[: len(header)]]
        rows.append(cells + [""] * (len(header) - len(cells)))
        check_table_size(source, len(rows) * len(header))
    else:
        raise source.fault(f"the file is cut short: {_END} is missing. Fetch it again.")
    if not rows:
        raise source.fault("the platform's table has no rows.")
    return SampleTable.of(source, zip(header, map(list, zip(*rows, strict=True)), strict=True))
