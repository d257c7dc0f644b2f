"""Names for the types of arrays and tables, and of the work on their parts."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
PerScore = float | Floats
"""One number or, where a model has a score for each of K classes, (K,) of them."""
Columns = dict[str, Any]
"""Named columns of equal length, each an array or a list."""
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or what does its work on several cores."""


class HasColumns(Protocol):
    """`Columns` or a data frame."""

    def items(self) -> Iterable[tuple[Hashable, Any]]: ...
