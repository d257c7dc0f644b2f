"""One chart, drawn cheaply: fixed margins, few artists, and text kept as text.

It has no Matplotlib `Axes`, whose ticks alone cost more than all the rest of a chart.
"""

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
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Bbox, BboxTransform, IdentityTransform
from numpy.typing import ArrayLike

from farmpipe.core.arrays import Floats, Indices
from farmpipe.report.labels import even_ticks, log_ticks, shortened, text_width, tick_labels

INK, GREY, FAINT = "#1d2329", "#69727b", "#c5cbd1"
BLUE, RED = "#0072b2", "#d55e00"
# Okabe and Ito's colours, then two of Tol's: both sets are made for colour-blind readers.
PALETTE = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255")
LINE_HEIGHT = 11.0
"""In points, as are all lengths here."""
WIDEST = 340
"""On a phone, the text of a wider chart would be too small to read."""
_TOP, _TICK, _KEY_LEFT, _KEY_STROKE, _KEY_GAP = 18, 2.5, 44, 18, 8
_HIDING_DISTANCE = 0.6
"""As a share of a dot's width. Dots closer than this look like one."""
_ROUNDING = 1e-9
"""A range narrower than this share of its end is taken for a single value."""

_MEASURING_FONT, _FONTS = "DejaVu Sans", "Helvetica, Arial, 'Liberation Sans', sans-serif"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 8.0,
    "font.family": _MEASURING_FONT,
    "text.color": INK,
    "path.simplify": False,
    "path.snap": False,
}


class Pen(NamedTuple):
    """How a series is drawn, and its name in the key."""

    label: str
    colour: str
    dashes: str = "-"
    width: float = 1.3


GUIDE, _AXIS = Pen("", FAINT, "-", 0.8), Pen("", GREY, "-", 0.6)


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
    """One chart, with its key beneath it.

    `height` is that of the frame that holds the data. `left`, `right` and `below` are its margins.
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
        start = min(left, _KEY_LEFT)
        labels = [shortened(pen.label, width - start - _KEY_STROKE - 2) for pen in key]
        column = max(map(text_width, labels), default=0) + _KEY_STROKE + _KEY_GAP
        columns = max(int((width - start + _KEY_GAP) // column), 1)
        key_height = LINE_HEIGHT * math.ceil(len(key) / columns) + (4 if key else 0)
        self.size = width, key_height + below + height + _TOP
        self.frame = Bbox.from_bounds(left, key_height + below, width - left - right, height)
        self.marks: dict[str, Floats] = {}
        """Where each axis has its ticks."""
        self._view, self._titles = Bbox.unit(), {"x": x_label, "y": y_label}
        self._to_points = BboxTransform(self._view, self.frame)
        self._figure = Figure(figsize=(self.size[0] / 72, self.size[1] / 72), dpi=72)
        self._rules: list[tuple[ArrayLike, Pen]] = []
        """The strokes of the axes and the key, in points."""
        for place, (pen, label) in enumerate(zip(key, labels, strict=True)):
            down, across = divmod(place, columns)
            x, y = start + column * across, key_height - 7 - LINE_HEIGHT * down
            self._rules.append(([(x, y), (x + _KEY_STROKE - 4, y)], pen))
            self.write(x + _KEY_STROKE, y, label)

    def lines(self, curves: Sequence[tuple[ArrayLike, ArrayLike]], pens: Sequence[Pen]) -> None:
        """Draw curves of (x, y). A single pen draws them all."""
        self._add(_strokes([np.column_stack(xy) for xy in curves], pens))

    def ranges(self, low: ArrayLike, high: ArrayLike, rows: ArrayLike, pens: Sequence[Pen]) -> None:
        """Draw a horizontal stroke from low to high on each row."""
        ends = np.column_stack([low, high, rows])
        self.lines([((start, end), (row, row)) for start, end, row in ends], pens)

    def bars(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, pen: Pen) -> None:
        """Draw a vertical stroke from low to high at each x."""
        ends = np.column_stack([x, low, high])
        self.lines([((at, at), (start, end)) for at, start, end in ends], [pen])

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        """Shade the area between two curves."""
        rows = np.column_stack([x, low, high])
        rows = rows[np.isfinite(rows).all(axis=1)]
        outline = np.vstack([rows[:, :2], rows[::-1, ::2]])
        self.shape(outline[:, 0], outline[:, 1], colour, opacity=0.14)

    def shape(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float = 1.0) -> None:
        """Fill the polygon with these corners."""
        corners = [np.column_stack([x, y])]
        self._add(PolyCollection(corners, facecolors=colour, alpha=opacity, linewidths=0, zorder=1))

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colours: Sequence[str],
        size: ArrayLike = 22,
        *,
        marker: str = "o",
        outline: str = "white",
    ) -> None:
        """Draw a few markers of these areas, each with an outline."""
        style, spots = MarkerStyle(marker), np.column_stack([x, y])
        markers = PathCollection(
            [style.get_path().transformed(style.get_transform())],
            np.atleast_1d(size),
            offsets=spots,
            offset_transform=self._to_points,
            transform=IdentityTransform(),
            facecolors=colours,
            edgecolors=outline,
            linewidths=0.6,
            zorder=3,
        )
        self._figure.add_artist(markers)

    def cloud(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 2.6) -> None:
        """Draw many dots as one path, without those that others hide. Set the limits first."""
        spots = np.column_stack([x, y])
        spots = spots[np.isfinite(spots).all(axis=1)]
        cell = _HIDING_DISTANCE * size * np.divide(self._view.size, self.frame.size)
        shown = spots[_first_in_each_cell(spots, cell)]
        # A dot is a very short stroke with round ends, and NaN lifts the pen after it.
        path = np.stack([shown, shown + cell / 25, shown * np.nan], axis=1).reshape(-1, 2)
        self._add(_strokes([path], [Pen("", colour, "-", size)], capstyle="round"))

    def image(self, pixels: np.ndarray) -> None:
        """Fill the frame with rows of colours, from the top down."""
        x, y, width, height = np.divide(self.frame.bounds, self.size * 2)
        axes = self._figure.add_axes((x, y, width, height))
        axes.set_axis_off()
        axes.imshow(pixels, aspect="auto", interpolation="none")

    def guide(self, x: ArrayLike, y: ArrayLike) -> None:
        """Draw a faint line for reference."""
        self.lines([(x, y)], [GUIDE])

    def place(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return the (n, 2) points at which these values lie. Set the limits first."""
        return self._to_points.transform(np.column_stack(np.broadcast_arrays(x, y)))

    def write(self, x: float, y: float, text: str, **style: Any) -> None:
        """Write text so many points from the chart's lower left corner."""
        self._figure.text(x, y, text, transform=IdentityTransform(), **{"va": "center", **style})

    def scale(
        self, axis: str, *values: ArrayLike, pad: float = 0.04, whole: bool = False
    ) -> tuple[float, float]:
        """Fit axis `x` or `y` to the values, with round ticks, and give its limits."""
        extent = limits(*values, pad=pad)
        ticks = even_ticks(*extent, whole)
        labels, unit = tick_labels(ticks, even=True)
        self.axis(axis, extent, ticks, labels, unit)
        return extent

    def log_scale(self, *values: ArrayLike, falling: bool = False) -> tuple[float, float]:
        """Fit the x axis to base-10 logarithms, and label it in the original unit."""
        low, high = limits(*values)
        ticks = log_ticks(low, high)
        labels, unit = tick_labels(ticks, even=False)
        self.axis("x", (high, low) if falling else (low, high), np.log10(ticks), labels, unit)
        return low, high

    def axis(
        self,
        axis: str,
        extent: tuple[float, float],
        ticks: ArrayLike,
        labels: Sequence[str],
        unit: str = "",
    ) -> None:
        """Set the limits of axis `x` or `y`, and draw it. `unit` follows its title."""
        setattr(self._view, f"interval{axis}", extent)
        self.marks[axis] = np.asarray(ticks, dtype=float)
        self._titles[axis] += unit
        left, bottom, right, top = self.frame.extents
        if axis == "x":
            self._rules.append(([(left, bottom), (right, bottom)], _AXIS))
            for (x, _), label in zip(self.place(ticks, 0), labels, strict=True):
                self._rules.append(([(x, bottom), (x, bottom - _TICK)], _AXIS))
                self.write(x, bottom - 9, label, ha="center")
        else:
            self._rules.append(([(left, bottom), (left, top)], _AXIS))
            for (_, y), label in zip(self.place(0, ticks), labels, strict=True):
                self._rules.append(([(left, y), (left - _TICK, y)], _AXIS))
                self.write(left - 2 * _TICK, y, label, ha="right")

    def rows(self, labels: Sequence[str]) -> None:
        """Name the rows 0, 1, … from the top down."""
        self._view.intervaly = len(labels) - 0.5, -0.5
        for (_, y), text in zip(self.place(0, np.arange(len(labels))), labels, strict=True):
            self.write(self.frame.x0 - 4, y, text, ha="right")

    def svg(self, name: str, stamp: str) -> str:
        """Finish the chart, and return its `<svg>`, for a file and for a page that holds many."""
        self._finish(stamp)
        text = io.StringIO()
        anonymous = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with matplotlib.rc_context({"svg.hashsalt": name}):
            FigureCanvasSVG(self._figure).print_svg(text, metadata=anonymous)
        svg = '<svg class="chart" stroke-linejoin="round"' + text.getvalue().split("<svg", 1)[1]
        svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.S)
        svg = re.sub(r'<path d="[^"]*"', _coarser, svg.replace(f"'{_MEASURING_FONT}'", _FONTS))
        return re.sub(r'<g id="[^"]*"', "<g", svg)

    def _finish(self, stamp: str) -> None:
        (width, height), (x, y) = self.size, self.frame.get_points().mean(axis=0)
        x_title = shortened(self._titles["x"], 2 * min(x, width - x))
        self.write(x, self.frame.y0 - (22 if "x" in self.marks else 9), x_title, ha="center")
        y_title = shortened(self._titles["y"], self.frame.height + 2 * _TOP)
        self.write(8, y, y_title, ha="center", rotation=90, rotation_mode="anchor")
        self.write(width - 4, height - 6, stamp, size=7, weight="bold", color=RED, ha="right")
        paths, pens = [np.array(path) for path, _ in self._rules], [pen for _, pen in self._rules]
        self._figure.add_artist(_strokes(paths, pens, transform=IdentityTransform()))

    def _add(self, shapes: LineCollection | PolyCollection) -> None:
        shapes.set_transform(self._to_points)
        shapes.set_clip_box(self.frame)
        self._figure.add_artist(shapes)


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
