"""What a page is made of. Every string is plain text, which the template escapes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from matplotlib.axes import Axes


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
    """The colour of the span or the bar, or else of a dot before the text."""
    bar: float | None = None
    shade: float = 0.0
    """How strongly the cell is tinted, from 0 to 1."""
    span: Span | None = None
    strong: bool = False
    link: str = ""
    """The address of another page of the results."""
    values: Mapping[str, object] | None = None
    """What is exported in place of the number or the text. Each key makes a column, whose name
    is the heading followed by the key."""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


Row = Sequence[Cell | str | None]
"""A column that is None in every row does not apply to the study, and is left out."""


@dataclass(frozen=True, eq=False)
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
    def _shown(self) -> list[int]:
        places = range(len(self.columns))
        return [place for place in places if any(row[place] is not None for row in self.rows)]

    @property
    def headings(self) -> list[str]:
        return [self.columns[place] for place in self._shown]

    @cached_property
    def cells(self) -> list[list[Cell]]:
        shown = ([row[place] for place in self._shown] for row in self.rows)
        return [[c if isinstance(c, Cell) else Cell(c or "") for c in row] for row in shown]

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.cells, strict=True)
        return [any(c.number is not None and not c.span for c in column) for column in columns]

    @property
    def ranged(self) -> list[bool]:
        """Whether each column has numbers with smaller text after them."""
        columns = zip(self.numeric, zip(*self.cells, strict=True), strict=True)
        return [numeric and any(c.detail for c in column) for numeric, column in columns]


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    """The stem of its file in `results/figures`."""
    title: str
    caption: str
    axes: Axes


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
    """Text for a paper. The references are numbered in their text, which a copy keeps."""

    title: str
    paragraphs: Sequence[str]
    references: Sequence[str]

    @property
    def text(self) -> str:
        references = ["References", "\n".join(self.references)] if self.references else []
        return "\n\n".join([*self.paragraphs, *references])


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click, and in print."""

    summary: str
    blocks: Sequence["Block"]
    anchor: str = ""


Block = Table | Figure | Text | Items | Terms | Passage | Folded | None
"""None stands for a part that does not apply to the study."""


def present(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks that have something to show."""
    for block in blocks:
        match block:
            case None | Table(rows=[]) | Text(text="") | Items(items=[]):
                continue
            case Terms() if not block.meanings:
                continue
            case Folded():
                if inner := list(present(block.blocks)):
                    yield replace(block, blocks=inner)
            case _:
                yield block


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
