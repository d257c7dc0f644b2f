"""What a page is made of. Every string is plain text, which the template escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farmpipe.report.plot import Plot


@dataclass(frozen=True)
class Span:
    """An estimate with its interval and a reference line, each as a share of the cell's width."""

    low: float
    value: float
    high: float
    reference: float


@dataclass(frozen=True)
class Cell:
    text: str = ""
    number: float | None = None
    """What the column sorts by. A column with numbers is aligned to the right."""
    detail: str = ""
    """Smaller text after the main one, such as an interval."""
    colour: str = ""
    """Of the span or bar, or else of a dot before the text."""
    bar: float | None = None
    shade: float = 0.0
    """How strongly the cell is tinted, from 0 to 1."""
    span: Span | None = None
    strong: bool = False


Row = Sequence[Cell | str]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    style: str = "sortable"
    """CSS classes: `sortable`, `half` for half the page's width, `prose` for text that wraps."""

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.cells, strict=True)
        return [any(c.number is not None and not c.span for c in column) for column in columns]


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its file in `results/figures`."""
    title: str
    caption: str
    plot: "Plot"


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""
    """`heading`, `warning`, `code`, or nothing for a paragraph."""


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click, and in print."""

    summary: str
    blocks: Sequence[Table | Text]


Block = Table | Figure | Text | Items | Folded
