"""What a page is made of. Every string is plain text, which the template escapes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
    values: Mapping[str, object] | None = None
    """What leaves the page, if not just the number or the text. Each key makes a column, and
    follows the heading in its name."""


Row = Sequence[Cell | str]


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its file in `results/tables/report`."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    style: str = "sortable"
    """CSS classes: `sortable`, `half` for half the page's width, `prose` for text that wraps."""
    explanation: Sequence[str] = ()
    """Paragraphs without which its numbers would mislead. Unlike the note, they are copied too."""

    @cached_property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.cells, strict=True)
        return [any(c.number is not None and not c.span for c in column) for column in columns]

    @property
    def ranged(self) -> list[bool]:
        """Whether each column has numbers with smaller text after them."""
        columns = zip(self.numeric, zip(*self.cells, strict=True), strict=True)
        return [numeric and any(c.detail for c in column) for numeric, column in columns]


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
    """`heading`, `code`, the CSS classes of a paragraph, or nothing for a plain one."""


@dataclass(frozen=True)
class Items:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Names, each with its meaning."""

    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Passage:
    """Text for a paper. Its references' numbers are text too, so that any copy has them."""

    paragraphs: Sequence[str]
    references: Sequence[str]

    @property
    def text(self) -> str:
        return "\n\n".join([*self.paragraphs, "References", "\n".join(self.references)])


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click, and in print."""

    summary: str
    blocks: Sequence["Block"]
    anchor: str = ""


Block = Table | Figure | Text | Items | Terms | Passage | Folded


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield every block, with those of a fold in its place."""
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


def renamed(block: Block, prefix: str, suffix: str) -> Block:
    """Put `prefix` before the names of tables and figures, and `suffix` after their titles."""
    if isinstance(block, Folded):
        return replace(block, blocks=[renamed(inner, prefix, suffix) for inner in block.blocks])
    if isinstance(block, Table | Figure):
        return replace(block, name=prefix + block.name, title=block.title + suffix)
    return block
