"""The look of the report's charts, the kinds that several sections draw, and their SVG."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from farmpipe.report.numbers import Estimate, brief, limits

INK, GREY, FAINT = "#1d2329", "#69727b", "#c5cbd1"
BLUE, RED = "#0072b2", "#d55e00"
PALETTE = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
"""Okabe and Ito's colours, then two of Tol's. Both sets are made for colour-blind readers."""
GUIDE: dict[str, Any] = {"color": FAINT, "linewidth": 0.8, "zorder": 1}
"""The style of a line for reference."""
LINE_HEIGHT, WIDEST = 12, 340
"""Lengths are in points. On a phone, the text of a wider chart would be too small to read."""
LONGEST_NAME = 24
"""Names are cut to this many characters, so that they leave room for the data."""

_LONGEST_TITLE, _KEY_LINE, _KEY_STROKE = 58, 64, 6
"""In characters: an axis title, a line of the key, and the stroke before an entry of the key."""
_ROW_HEIGHT, _MOST_TICKS = 17, 7
_DOTS_ACROSS = 150
"""Dots that are closer than the chart's width divided by this look like one."""
_DECADES_WITH_FINE_TICKS = 2.5
_NAME = "name"
"""Marks the annotations that `_place_names` may move or hide."""
_NAME_OFFSETS = [(side * (4 + abs(y) / 2), y) for y in (0, 7, -7, 12, -12) for side in (1, -1)]
_LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 0.5, "shrinkB": 1.5}
"""The line from a name to its point, where they are not level."""

_MEASURING_FONT, _FONTS = "DejaVu Sans", "Helvetica, Arial, 'Liberation Sans', sans-serif"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.hinting": "none",
    "font.size": 8.0,
    "font.family": _MEASURING_FONT,
    "axes.titlesize": 8.0,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.0,
    "lines.markersize": 5.5,
    "lines.markeredgecolor": "white",
    "lines.markeredgewidth": 0.6,
    "lines.solid_capstyle": "butt",
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.6),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
}


class Pen(NamedTuple):
    """How a series is drawn, and its name in the key."""

    label: str
    colour: str
    dashes: str = "-"
    width: float = 1.3

    @property
    def style(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": self.width}


class ForestLine(NamedTuple):
    label: str
    estimate: Estimate
    colour: str
    text: str = ""
    """The estimate as it is written to the right of the chart."""
    is_pooled: bool = False
    """A pooled estimate is drawn as a diamond."""


@contextmanager
def drawing() -> Iterator[None]:
    """Apply the report's style alone, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # The reader's fonts draw the text; Matplotlib's only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def shortened(text: str, most: int = LONGEST_NAME) -> str:
    """Cut a user's text to `most` characters, and blank out those that XML forbids."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else text[: most - 1] + "…"


def chart(
    x_label: str,
    y_label: str = "",
    key: Sequence[Pen] = (),
    *,
    width: float = 300,
    height: float = 215,
) -> Axes:
    """Return the axes of a new figure. The key goes beneath them, and adds to the height."""
    labels = [shortened(pen.label, _KEY_LINE - _KEY_STROKE) for pen in key]
    columns = _KEY_LINE // (max(map(len, labels), default=0) + _KEY_STROKE)
    height += LINE_HEIGHT * math.ceil(len(key) / columns)
    figure = Figure(figsize=(width / 72, height / 72), dpi=72)
    FigureCanvasAgg(figure)
    if key:
        strokes = [Line2D([], [], **pen.style) for pen in key]
        figure.legend(strokes, labels, loc="lower center", ncols=columns)
    axes = figure.add_subplot(
        xlabel=shortened(x_label, _LONGEST_TITLE),
        ylabel=shortened(y_label, round(_LONGEST_TITLE * min(height / width, 0.7))),
    )
    axes.locator_params(nbins=_MOST_TICKS, steps=[1, 2, 5, 10])
    return axes


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label the rows 0, 1, … from the top down."""
    axes.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(left=False, axis="y")
    axes.spines["left"].set_visible(False)


def row_chart(x_label: str, labels: Sequence[str]) -> Axes:
    """Return a chart with a row for each label."""
    axes = chart("", width=WIDEST, height=_ROW_HEIGHT * (len(labels) + 2.5))
    # Labels can leave the axes narrow, so the title is centred on the figure instead.
    axes.figure.supxlabel(shortened(x_label, _LONGEST_TITLE), size="medium")
    name_rows(axes, labels)
    return axes


def forest(x_label: str, lines: Sequence[ForestLine], reference: float) -> Axes:
    """Draw estimates with their intervals, and a line at `reference`."""
    axes = row_chart(x_label, [line.label for line in lines])
    axes.axvline(reference, **GUIDE)
    for row, line in enumerate(lines):
        value, low, high = line.estimate
        if line.is_pooled and math.isfinite(high - low):
            heights = row + np.array([0, -0.3, 0, 0.3])
            axes.fill([low, value, high, value], heights, color=line.colour, linewidth=0)
        else:
            axes.plot([low, high], [row, row], color=line.colour, linewidth=1.3)
            axes.plot(value, row, "s", color=line.colour)
        beside = axes.get_yaxis_transform()
        axes.annotate(line.text, (1, row), (6, 0), beside, "offset points", va="center")
    return axes


def diagonal(axes: Axes, *values: ArrayLike) -> None:
    """Give both axes the range of these values, and draw the line on which they are equal."""
    extent = limits(*values, pad=0.02)
    axes.plot(extent, extent, **GUIDE)
    axes.set(xlim=extent, ylim=extent)


def band(
    axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, **style: Any
) -> None:
    axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0, **style)


def log_x(axes: Axes) -> None:
    """Make the x axis logarithmic once the data are drawn, with plain numbers as its ticks."""
    axes.set_xscale("log")
    is_short = np.ptp(np.log10(axes.get_xlim())) < _DECADES_WITH_FINE_TICKS
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if is_short else (1,), numticks=_MOST_TICKS)
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(lambda value, _: brief(value))


def cloud(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, size: float = 2.6) -> None:
    """Draw many dots, without those that others hide. Set the limits first."""
    spots = np.column_stack([x, y])
    spots = spots[np.isfinite(spots).all(axis=1)]
    cell = np.divide(axes.viewLim.size, _DOTS_ACROSS)
    shown = spots[np.unique(np.rint(spots / cell) @ [1, 1j], return_index=True)[1]]
    # One path of short, round strokes takes a third of the bytes of markers. NaN lifts the pen.
    path = np.stack([shown, shown + cell / 25, shown * np.nan], axis=1).reshape(-1, 2)
    axes.plot(*path.T, color=colour, linewidth=size, solid_capstyle="round", snap=False)


def name_points(axes: Axes, points: Iterable[tuple[str, float, float]], colour: str = INK) -> None:
    """Write each name beside its x and y if there is room. Earlier names take their place first."""
    style: dict[str, Any] = {"size": 7, "color": colour, "va": "center", "in_layout": False}
    for name, x, y in points:
        axes.annotate(name, (x, y), (0, 0), textcoords="offset points", label=_NAME, **style)


def as_svg(axes: Axes, name: str, stamp: str) -> str:
    """Lay the figure out, and return its `<svg>`, for a file and for a page that holds many."""
    figure, text = cast(Figure, axes.figure), io.StringIO()
    if stamp:
        figure.suptitle(stamp, x=0.99, ha="right", size=7, weight="bold", color=RED)
    # The constrained layout would leave room for the key by itself, but takes twice as long.
    key = max((legend.get_window_extent().y1 for legend in figure.legends), default=0)
    TightLayoutEngine(pad=0.5, rect=(0, key / figure.bbox.height, 1, 1)).execute(figure)
    _place_names(axes)
    anonymous = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with matplotlib.rc_context({"svg.hashsalt": name}):
        figure.savefig(text, format="svg", metadata=anonymous)
    svg = '<svg class="chart" stroke-linejoin="round"' + text.getvalue().split("<svg", 1)[1]
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.S)
    svg = re.sub(r'<path d="[^"]*"', _coarser, svg.replace(f"'{_MEASURING_FONT}'", _FONTS))
    return re.sub(r'<g id="[^"]*"', "<g", svg)


def _place_names(axes: Axes) -> None:
    """Move each name to the first side of its point where it covers nothing, or else remove it."""
    names = [cast(Annotation, text) for text in axes.texts if text.get_label() == _NAME]
    drawn = [line.get_transform().transform(line.get_xydata()) for line in axes.lines]
    taken: list[Bbox] = []
    for name in names:
        for across, up in _NAME_OFFSETS:
            name.set(position=(across, up), ha="left" if across > 0 else "right")
            box = name.get_window_extent().padded(1)
            is_inside = axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max)
            if is_inside and not box.count_overlaps(taken) + box.count_contains(np.vstack(drawn)):
                taken.append(box)
                if up:
                    axes.annotate("", name.xy, (across, up), "data", "offset points", _LEADER)
                break
        else:
            name.remove()


def _coarser(path: re.Match[str]) -> str:
    """Cut coordinates to a hundredth of a point, which nearly halves a figure's size."""
    return re.sub(r"(?<=\.\d\d)\d+|\n", "", path[0])
