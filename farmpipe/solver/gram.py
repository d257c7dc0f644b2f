"""The Gram matrix X'WX of the columns in use, which a least-squares fit keeps along its path."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import helper
from farmpipe.solver.vectors import padded, weighted_dot

MOST_PLACES = 320
"""With more columns the matrix leaves the processor's cache. Tuned by timing."""
DROPPED = -1


class Gram(NamedTuple):
    """The products among the columns that have a place, which are given out as they are needed."""

    products: Floats
    """(places, padded places) float32."""
    gradients: Floats
    """(padded places,) float32, under the quadratic model."""
    column: Indices
    """(places,) the column at each place that is taken."""
    taken: Indices
    """(1,) how many places are."""

    @classmethod
    def empty(cls, places: int) -> "Gram":
        """Return a matrix with this many free places."""
        rows = padded(places + 1, places)
        return cls(rows[1:], rows[0], np.empty(places, np.int64), np.zeros(1, np.int64))


@helper
def extend(gram: Gram, active: Indices, columns: Floats, weights: Floats, places: Indices) -> bool:
    """Write each active column's place into `places`, and return whether there was room for all."""
    if len(active) > len(gram.column):
        return False
    for j in active:
        places[j] = len(gram.column)
    for place in range(gram.taken[0]):
        places[gram.column[place]] = place
    for j in active:
        if places[j] == len(gram.column):
            new = gram.taken[0]
            if new == len(gram.column):
                return False
            places[j], gram.column[new], gram.taken[0] = new, j, new + 1
            for place in range(new + 1):
                product = weighted_dot(weights, columns[j], columns[gram.column[place]])
                gram.products[new, place] = gram.products[place, new] = product
    return True


@helper
def renumber(gram: Gram, numbers: Indices) -> None:
    """Give each column its new number. One that is `DROPPED` leaves its place to the last."""
    for place in range(gram.taken[0] - 1, -1, -1):
        gram.column[place] = numbers[gram.column[place]]
        if gram.column[place] == DROPPED:
            last = gram.taken[0] - 1
            gram.column[place], gram.taken[0] = gram.column[last], last
            for other in range(last):
                product = gram.products[last, last if other == place else other]
                gram.products[place, other] = gram.products[other, place] = product
