"""Prove that no gene outside the working set would enter anywhere along a stretch.

Every gene's gradient is computed at a few checkpoints, mostly at the stretch's end alone. The dual
points θ = residual / threshold lie close to the segment between the checkpoints on either side,
so with θ̃ the nearest point of it, by Cauchy-Schwarz

    |x'θ| ≤ |x'θ̃| + ‖x‖ · ‖θ − θ̃‖.

x'θ̃ is an average of two known gradients. Only where this bound exceeds 1 is x'θ itself computed.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.kernel import helper, kernel
from farmpipe.solver.descent import ENTRY_MARGIN
from farmpipe.solver.moments import Genes
from farmpipe.solver.vectors import dot

_FAR = 0.4
"""At this distance the bound fails so often that another checkpoint costs less. Tuned by timing."""


class Route(NamedTuple):
    """The dual points that are to be proven, and where each lies beside its segment."""

    duals: Floats
    """(steps, n) float32."""
    is_checkpoint: Mask
    along: Floats
    """(steps,) from 0 at the segment's start to 1 at its end."""
    distance: Floats


class Gradients(NamedTuple):
    """Every standardised gene's product with the dual points at the ends of the segments."""

    start: Floats
    """(p,)"""
    checkpoints: Floats
    """(checkpoints, p)"""


def plan_route(start: Floats, duals: Floats, inverse_weights: Floats) -> Route:
    """Choose checkpoints among the dual points that follow `start`. The last point is one."""
    steps = len(duals)
    route = Route(duals, np.zeros(steps, bool), np.empty(steps), np.empty(steps))
    _place_checkpoints(start, route, inverse_weights)
    return route


def outside_gradients(
    genes: Genes, members: Indices, route: Route, known: Gradients
) -> tuple[int, Indices, Floats]:
    """Return how many steps pass before a gene other than `members` would enter.

    With that come the genes that came near, and about how large the gradient of each became.
    """
    is_suspect = np.empty(len(known.start), bool)
    _mark_suspects(members, route.distance, known, is_suspect)
    suspects = is_suspect.nonzero()[0]
    largest = np.zeros(len(suspects))
    proven = _check(genes, suspects, route, known, largest) if len(suspects) else len(route.duals)
    return proven, suspects, largest


@kernel
def _place_checkpoints(start: Floats, route: Route, inverse_weights: Floats) -> None:
    """Make a checkpoint of the farthest point until none is far, as Douglas and Peucker do."""
    steps = len(route.duals)
    farthest = steps - 1
    while farthest >= 0:
        route.is_checkpoint[farthest] = True
        before, first = start, 0
        for end in range(steps):
            if route.is_checkpoint[end]:
                for step in range(first, end):
                    route.along[step], route.distance[step] = _project(
                        route.duals[step], before, route.duals[end], inverse_weights
                    )
                route.along[end], route.distance[end] = 1.0, 0.0
                before, first = route.duals[end], end + 1
        farthest, distance = -1, _FAR
        for step in range(steps):
            if route.distance[step] > distance:
                farthest, distance = step, route.distance[step]


@helper
def _project(
    point: Floats, start: Floats, end: Floats, inverse_weights: Floats
) -> tuple[float, float]:
    """Return how far along a segment its nearest point lies, and the distance to that."""
    product, length = 0.0, 1e-300
    for i in range(len(point)):
        product += inverse_weights[i] * (end[i] - start[i]) * (point[i] - start[i])
        length += inverse_weights[i] * (end[i] - start[i]) * (end[i] - start[i])
    along, square = min(max(product / length, 0.0), 1.0), 0.0
    for i in range(len(point)):
        offset = point[i] - start[i] - along * (end[i] - start[i])
        square += inverse_weights[i] * offset * offset
    return along, np.sqrt(square)


@kernel
def _mark_suspects(members: Indices, distances: Floats, known: Gradients, is_suspect: Mask) -> None:
    """Mark the outside genes whose largest known gradient is within the largest distance of 1."""
    safe = np.float32(1.0)
    for distance in distances:
        safe = min(safe, np.float32(1.0 - distance))
    for j in range(len(is_suspect)):
        is_suspect[j] = abs(known.start[j]) > safe
    for checkpoint in range(len(known.checkpoints)):
        for j in range(len(is_suspect)):
            is_suspect[j] |= abs(known.checkpoints[checkpoint, j]) > safe
    for j in members:
        is_suspect[j] = False


@kernel
def _check(genes: Genes, suspects: Indices, route: Route, known: Gradients, largest: Floats) -> int:
    """Fill in each suspect's largest gradient, and return the first step at which one exceeds 1."""
    proven = len(route.duals)
    for slot, j in enumerate(suspects):
        before, checkpoint = known.start[j], 0
        for step in range(len(route.duals)):
            after = known.checkpoints[checkpoint, j]
            size = abs(before + route.along[step] * (after - before))
            if route.is_checkpoint[step]:
                before, checkpoint = after, checkpoint + 1
            elif size + route.distance[step] > 1.0:
                size = abs(dot(genes.values[j], route.duals[step])) * genes.inverse_sd[j]
            largest[slot] = max(largest[slot], size)
            if size > 1.0 + ENTRY_MARGIN:
                proven = min(proven, step)
    return proven
