"""One fit's small dense problem, and the scratch space in which kernels solve it."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.solver.gram import Gram
from farmpipe.solver.losses import Response
from farmpipe.solver.penalties import PenaltyType
from farmpipe.solver.vectors import padded

_FIRST_ROOM = 256
"""Few working sets have more genes than this."""


class Problem(NamedTuple):
    """What stays the same along one fit's path."""

    response: Response
    weights: Floats
    """(n,) the sample weights, summing to 1."""
    ridge: Floats
    """(q,) the ridge on each of the first q columns, which have no other penalty."""
    penalty_type: PenaltyType
    most_sweeps: int
    gene_ridge: float
    """The ridge on the other columns, as a multiple of the threshold."""
    tolerance: float
    """Converged when no update has v_j · change² above this."""
    gram: Gram
    """It has places for least squares alone."""


class Work(NamedTuple):
    """Scratch space for up to k columns and n samples. The float32 arrays are padded."""

    columns: Floats
    """(k, n) float32: the intercept's, the fixed ones, and then standardised genes."""
    active: Indices
    """(k,) begins with the columns that are swept. It is unsigned, which makes indexing quicker."""
    place: Indices
    """(k,) unsigned too: an active column's place in the Gram matrix."""
    new_number: Indices
    """(k,) where each column of the last working set is in the next."""
    is_active: Mask
    last_gradient: Floats
    """(k,) the size of an inactive column's gradient when it was last computed."""
    column_curvature: Floats
    """(k,) v_j."""
    gain: Floats
    """(k,) one over v_j plus the column's ridge."""
    start: Floats
    """(k,) the coefficients before this Newton step."""
    residual: Floats
    """(n,) float32, before this Newton step."""
    sample_curvature: Floats
    """(n,) float32 W: each sample's weight times the second derivative of its loss."""
    shift: Floats
    """(n,) float32, how far this Newton step moves the scores."""
    last_shift: Floats
    """(n,) float32, the same for the step before."""
    derivatives: Floats
    """(2, n) the residuals and W in float64, as `set_derivatives` writes them."""


class Workspace:
    """Lends one `Work` to all fits of a design in turn, and enlarges it when one needs more."""

    def __init__(self, fixed: Floats) -> None:
        self._fixed = fixed
        self.first_gene = 1 + len(fixed)
        """The number of columns that come before the genes."""
        self._work = self._allocate(self.first_gene + _FIRST_ROOM)

    def with_room(self, genes: int) -> Work:
        """Return scratch space for this many genes, with the other columns in place."""
        if self.first_gene + genes > len(self._work.columns):
            self._work = self._allocate(self.first_gene + 2 * genes)
        return self._work

    def _allocate(self, k: int) -> Work:
        n = self._fixed.shape[1]
        columns = padded(k, n)
        columns[0, :n] = 1
        columns[1 : self.first_gene, :n] = self._fixed
        residual, sample_curvature, shift, last_shift = padded(4, n)
        return Work(
            columns=columns,
            active=np.empty(k, np.uint32),
            place=np.empty(k, np.uint32),
            new_number=np.empty(k, np.int64),
            is_active=np.empty(k, bool),
            last_gradient=np.empty(k),
            column_curvature=np.empty(k),
            gain=np.empty(k),
            start=np.empty(k),
            residual=residual,
            sample_curvature=sample_curvature,
            shift=shift,
            last_shift=last_shift,
            derivatives=np.empty((2, n)),
        )
