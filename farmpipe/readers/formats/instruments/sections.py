"""Where the table starts and ends in an instrument's export, among settings and other tables."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.layout import TextTable, first_lines

_SECTION = re.compile(r'"?\[[A-Z][\w ]+\]"?[\s,;]*')
"""The line above a table such as [Results] or [Control Probe Profile]."""
_HEADER_CHARACTERS = 400
_SETTING = re.compile(r'"?\* [^=]+=')
"""A line such as `* Block Type = 96-Well`."""
_FEWEST_SETTINGS = 3


def top_lines(source: Source, lines: Iterator[str]) -> list[str]:
    """Take the lines among which the header is. Below settings, other tables may come first."""
    head = first_lines(lines)
    if sum(_SETTING.match(line) is not None for line in head) >= _FEWEST_SETTINGS:
        return [*head, *lines]
    # A sheet has its settings as rows, which may well fill the first lines.
    return head + first_lines(lines) if source.is_workbook else head


def header_line(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> int | None:
    """Return the number of the first line whose names, as `name_key` has them, make a header."""
    for number, line in enumerate(lines, 1):
        if not line.startswith(("#", "!")) and not line[:1].isdigit():
            names = re.split(r"[\t,;|]", line[:_HEADER_CHARACTERS])
            if is_header(list(map(name_key, names))):
                return number
    return None


def first_section(table: TextTable) -> TextTable:
    """Return the table without the sections that follow it."""
    return replace(
        table, lines=takewhile(lambda line: not _SECTION.fullmatch(line[1]), table.lines)
    )
