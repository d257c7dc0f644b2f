"""One chart, drawn cheaply: fixed margins, few ticks, few artists, and text kept as text."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from farmpipe.core.arrays import Floats, Indices
from farmpipe.report.labels import shortened, tick_labels

INK, GREY, FAINT = "#1d2329", "#69727b", "#c5cbd1"
BLUE, RED = "#0072b2", "#d55e00"
# Okabe and Ito's colours, then two of Tol's: both sets are made for colour-blind readers.
PALETTE = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
LINE_HEIGHT = 11.0
"""In points, as are all lengths here."""
_KEY_COLUMN, _WIDEST_KEY_COLUMN = 100, 125
_MOST_TICKS = 7
_DECADES_WITH_FINE_TICKS = 2.5
"""A longer logarithmic axis has room only for the powers of ten."""
_HIDING_DISTANCE = 0.6
"""As a share of a dot's width. Dots closer than this look like one."""
_ROUNDING = 1e-9
"""A range narrower than this share of its end is taken for a single value."""

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 8.0,
    "font.family": "DejaVu Sans",
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "lines.linewidth": 1.3,
    "path.simplify": False,
    "path.snap": False,
    **{f"{axis}tick.major.{size}": 2.5 for axis in "xy" for size in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
}
_CSS = (
    "svg.chart *{stroke-linejoin:round}"
    "svg.chart text{font-family:Helvetica,Arial,'Liberation Sans',sans-serif!important}"
)


class Pen(NamedTuple):
    """How a series is drawn, and its name in the key."""

    label: str
    colour: str
    dashes: str = "-"
    width: float = 1.3


GUIDE = Pen("", FAINT, "-", 0.8)


@contextmanager
def drawing() -> Iterator[None]:
    """Apply the report's style alone, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # The reader's fonts draw the text; Matplotlib's only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Plot:
    """One chart with fixed margins.

    `height` is that of the axes; `left`, `right` and `below` are the margins around them.
    """

    def __init__(
        self,
        x_label: str,
        y_label: str = "",
        key: Sequence[Pen] = (),
        *,
        width: float = 300,
        height: float = 160,
        left: float = 44,
        right: float = 12,
        below: float = 30,
    ) -> None:
        self._key_columns = max(min(len(key), int(width // _KEY_COLUMN)), 2)
        key_rows = math.ceil(len(key) / self._key_columns)
        self.size = width, below + height + LINE_HEIGHT * key_rows + 18
        self.area = width - left - right, height
        self.figure = Figure(figsize=(self.size[0] / 72, self.size[1] / 72), dpi=72)
        x, y = self.size
        self.axes = self.figure.add_axes((left / x, below / y, self.area[0] / x, height / y))
        self.axes.set_xlabel(shortened(x_label, self.area[0]))
        self.axes.set_ylabel(shortened(y_label, height + 10))
        self.axes.xaxis.set_label_coords(0.5, -min(18, below - 13) / height)
        self.axes.yaxis.set_label_coords((12 - left) / self.area[0], 0.5)
        self._draw_key(key, left)

    def _draw_key(self, key: Sequence[Pen], left: float) -> None:
        column = min(self.area[0] / self._key_columns, _WIDEST_KEY_COLUMN)
        strokes = []
        for place, pen in enumerate(key):
            down, across = divmod(place, self._key_columns)
            x, y = left + column * across, self.size[1] - 17 - LINE_HEIGHT * down
            strokes.append(np.array([(x, y), (x + 14, y)]) / self.size)
            label = shortened(pen.label, column - 19)
            self.figure.text((x + 18) / self.size[0], (y - 2.8) / self.size[1], label)
        self.figure.add_artist(_strokes(strokes, key, transform=self.figure.transFigure))

    def lines(self, curves: Sequence[tuple[ArrayLike, ArrayLike]], pens: Sequence[Pen]) -> None:
        """Draw curves of (x, y). A single pen draws them all."""
        self.axes.add_collection(_strokes([np.column_stack(xy) for xy in curves], pens))

    def ranges(self, low: ArrayLike, high: ArrayLike, rows: ArrayLike, pens: Sequence[Pen]) -> None:
        """Draw a horizontal stroke from low to high on each row."""
        ends = np.column_stack([low, high, rows])
        self.lines([((start, end), (row, row)) for start, end, row in ends], pens)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        """Shade the area between two curves."""
        self.axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0)

    def points(self, x: ArrayLike, y: ArrayLike, colours: Sequence[str], size: float = 22) -> None:
        """Draw a few dots, each with an outline."""
        self.axes.scatter(x, y, size, colours, edgecolors="white", linewidths=0.5, zorder=3)

    def cloud(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 2.6) -> None:
        """Draw many dots as one path, without those that others hide. Set the limits first."""
        spots = np.column_stack([x, y])
        spots = spots[np.isfinite(spots).all(axis=1)]
        extent = np.ptp([self.axes.get_xlim(), self.axes.get_ylim()], axis=1)
        cell = _HIDING_DISTANCE * size * extent / self.area
        shown = spots[_first_in_each_cell(spots, cell)]
        # A dot is a very short stroke with round ends, and NaN lifts the pen after it.
        path = np.stack([shown, shown + cell / 25, shown * np.nan], axis=1).reshape(-1, 2)
        self.axes.plot(*path.T, color=colour, linewidth=size, solid_capstyle="round")

    def guide(self, x: ArrayLike, y: ArrayLike) -> None:
        """Draw a faint line for reference."""
        self.lines([(x, y)], [GUIDE])

    def label(self, x: float, y: float, text: str, **style: Any) -> None:
        """Write small text at a point."""
        self.axes.text(x, y, text, **{"size": 7, "va": "center", **style})

    def scale(
        self, axis: str, *values: ArrayLike, pad: float = 0.04, whole: bool = False
    ) -> tuple[float, float]:
        """Fit axis `x` or `y` to the values, with round ticks, and give its limits."""
        low, high = limits(*values, pad=pad)
        ticks = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
        ticks = [tick for tick in ticks if low <= tick <= high]
        self._number(axis, ticks, ticks, even=True)
        self.axes.set(**{f"{axis}lim": (low, high)})
        return low, high

    def log_scale(self, *values: ArrayLike) -> tuple[float, float]:
        """Fit the x axis to base-10 logarithms, and label it in the original unit."""
        low, high = limits(*values)
        steps = (1, 2, 5) if high - low < _DECADES_WITH_FINE_TICKS else (1,)
        marks = [s * 10.0**power for power in range(int(low) - 1, int(high) + 1) for s in steps]
        marks = [mark for mark in marks if low <= np.log10(mark) <= high]
        self._number("x", np.log10(marks), marks, even=False)
        self.axes.set_xlim(low, high)
        return low, high

    def _number(self, axis: str, places: ArrayLike, values: list[float], even: bool) -> None:
        labels, unit = tick_labels(values, even)
        self.ticks(axis, places, labels)
        title = getattr(self.axes, f"{axis}axis").label
        title.set_text(title.get_text() + unit)

    def rows(self, labels: Sequence[str]) -> None:
        """Name the rows 0, 1, … from the top down."""
        self.ticks("y", [], [])
        self.axes.set_ylim(len(labels) - 0.5, -0.5)
        self.axes.spines["left"].set_visible(False)
        beside = self.axes.get_yaxis_transform()
        for row, text in enumerate(labels):
            self.label(-4 / self.area[0], row, text, size=8, ha="right", transform=beside)

    def ticks(self, axis: str, places: ArrayLike, labels: Sequence[str]) -> None:
        getattr(self.axes, f"{axis}axis").set_ticks(places, labels)

    def svg(self, name: str, stamp: str) -> str:
        """Return the `<svg>` element, fit both for a file and for a page that holds many."""
        corner = 1 - 4 / self.size[0], 1 - 8 / self.size[1]
        self.figure.text(*corner, stamp, size=7, weight="bold", color=RED, ha="right")
        text = io.StringIO()
        anonymous = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with matplotlib.rc_context({"svg.hashsalt": name}):
            FigureCanvasSVG(self.figure).print_svg(text, metadata=anonymous)
        svg = '<svg class="chart"' + text.getvalue().split("<svg", 1)[1]
        svg = re.sub(r"(<style[^>]*>)[^<]*", rf"\1{_CSS}", svg, count=1)
        svg = re.sub(r'<path d="[^"]*"', _coarser, svg)
        return re.sub(r'<g id="[^"]*"', "<g", svg)


def limits(*values: ArrayLike, pad: float = 0.04) -> tuple[float, float]:
    """Return the padded range of the finite values, which is never empty."""
    joined = np.concatenate([np.ravel(part) for part in values]).astype(float)
    finite = joined[np.isfinite(joined)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    margin = pad * (high - low)
    if high - low <= _ROUNDING * abs(high):
        margin = 0.1 * abs(high) if high else 1.0
    return float(low - margin), float(high + margin)


def _first_in_each_cell(spots: Floats, cell: Floats) -> Indices:
    """Return the row of the first of the (n, 2) spots in each occupied cell of a grid."""
    if not len(spots):
        return np.empty(0, dtype=np.int64)
    column, row = np.rint(spots / cell).astype(np.int64).T
    cell_number = column * (np.ptp(row) + 1) + row
    return np.unique(cell_number, return_index=True)[1]


def _coarser(path: re.Match[str]) -> str:
    """Cut coordinates to a hundredth of a point, which nearly halves a figure's size."""
    return re.sub(r"(?<=\.\d\d)\d+|\n", "", path[0])


def _strokes(paths: Sequence[Floats], pens: Sequence[Pen], **options: Any) -> LineCollection:
    pens = pens or [GUIDE]
    return LineCollection(
        paths,
        colors=[pen.colour for pen in pens],
        linestyles=[pen.dashes for pen in pens],
        linewidths=[pen.width for pen in pens],
        **options,
    )
