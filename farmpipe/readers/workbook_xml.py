"""What the workbook library cannot say: a sheet's size before it is loaded, and merges in .ods."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree import ElementTree

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first cell, and of its last."""

_BLOCK = 2**20
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_FEWEST_BYTES_PER_CELL = len("<c><v>1</v></c>")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class SheetSize(NamedTuple):
    unpacked_bytes: int
    cells: int
    """Up to its last filled row and column. 0 where nothing suggests that they are too many."""


def sheet_sizes(path: Path, sheet: str | None, most_cells: int) -> Iterator[SheetSize]:
    """Measure the named sheet, or else each. The library would hold every cell, empty or not."""
    with zipfile.ZipFile(path) as archive:
        for member in _sheet_members(archive, sheet):
            size, cells = member.file_size, 0
            with archive.open(member) as xml:
                stated = _DIMENSION.search(xml.read(_BLOCK))
            could_be_full = size > _FEWEST_BYTES_PER_CELL * most_cells
            if stated and (cells := _column_number(stated[1]) * int(stated[2])) <= most_cells:
                cells = 0
            elif stated and not could_be_full:
                # The stated range also covers cells that only have a format.
                with archive.open(member) as xml:
                    cells = _filled_extent(xml)
            yield SheetSize(size, cells)


def _sheet_members(archive: zipfile.ZipFile, sheet: str | None) -> list[zipfile.ZipInfo]:
    members = archive.infolist()
    if sheet is None or "xl/workbook.xml" not in archive.namelist():
        return members
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = {key for each in sheets if each.get("name") == sheet for key in each.attrib.values()}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {PurePosixPath(link.get("Target", "")).name for link in links if link.get("Id") in keys}
    return [member for member in members if PurePosixPath(member.filename).name in files]


def _filled_extent(xml: IO[bytes]) -> int:
    width = height = 0
    rest = b""
    while block := xml.read(_BLOCK):
        block, bracket, rest = (rest + block).rpartition(b">")
        if found := _FILLED_CELL.findall(block + bracket):
            width = max(width, *map(_column_number, {letters for letters, _ in found}))
            height = max(height, int(found[-1][1]))
    return width * height


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def ods_merges(path: Path, sheet: str) -> list[Merge]:
    """Return the ranges of an OpenDocument sheet that are merged over several rows."""
    merges: list[Merge] = []
    row, is_wanted = 0, False
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                row, is_wanted = 0, element.get(f"{_TABLE}name") == sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                column = 0
                for cell in element if is_wanted else ():
                    if (rows := _count(cell, "rows-spanned")) > 1:
                        merges.append(((row, column), (row + rows - 1, column)))
                    column += _count(cell, "columns-repeated")
                row += _count(element, "rows-repeated")
                element.clear()
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
