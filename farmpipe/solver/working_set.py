"""Follow the regularisation path of one fold, solving on working sets of genes.

A threshold is the gradient at which a gene enters: λ times the penalty's `l1_share`. The path is
taken in stretches of several thresholds.

A stretch is solved on a small working set of the genes likely to enter. Where the proof of
optimality then finds another that would, the set is enlarged and the rest is solved again.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.kernel import helper, kernel
from farmpipe.solver.descent import EARLIER, Stretch, descend
from farmpipe.solver.gram import DROPPED, Gram, renumber
from farmpipe.solver.losses import Response
from farmpipe.solver.moments import Genes, gather
from farmpipe.solver.null_fit import NullFit
from farmpipe.solver.problem import Work, Workspace
from farmpipe.solver.proof import Gradients, outside_gradients, plan_route

_LIKELY = 0.82
"""A gene joins the working set at this share of the threshold. Set by trial; it affects speed."""
_TREND = 0.7
"""How much of a gradient's trend is expected to last, as the genes that enter slow the others."""


class Design(NamedTuple):
    """The outcome and the columns of a selection problem."""

    response: Response
    genes: Floats
    """(p, n) float32, centred, with SDs of about 1 or less. Each fit rescales them to SD 1."""
    fixed: Floats
    """(q, n) centred columns that are always in the model."""
    ridge: float | Floats
    """Their prior precisions: Σ ridge · coefficient² is added to the deviance."""
    emphasis: Floats | float = 1.0
    """(p,) at most 1. A gene is rescaled to this SD, which divides its lasso penalty."""
    moments: tuple[Floats, Floats] | None = None
    """Those of `genes` under the weights of all fits, where several designs share them."""


class Solution(NamedTuple):
    """One solution, for the columns as the design has them."""

    intercept: float
    fixed: Floats
    genes: Indices
    coefficients: Floats
    converged: bool
    saturated: bool


class _Anchor(NamedTuple):
    """A dual point at which every gene's gradient is known."""

    threshold: float
    dual: Floats
    gradient: Floats


class FoldPath:
    """The path under one vector of sample weights.

    It advances by `propose`, and then by `checkpoints` and `accept` until the latter succeeds. So
    the caller can compute in between the gradients of all folds with one matrix product.
    """

    def __init__(
        self, genes: Genes, null: NullFit, gradient: Floats, threshold: float, space: Workspace
    ) -> None:
        """Start from the fit without genes, given its residual's gradient, at `threshold`."""
        self.genes, self.problem, self._space = genes, null.problem, space
        weights = null.problem.weights
        self._inverse_weights = np.divide(1, weights, out=np.zeros(len(weights)), where=weights > 0)
        no_genes = np.empty(0, np.int64)
        self.stretch = Stretch.unsolved(no_genes, np.full(EARLIER, threshold), self.problem)
        """The latest stretch. At first it has no steps."""
        self.stretch.coefficients[:] = null.coefficients
        scale = np.float32(null.spread / threshold)
        self._anchor = _Anchor(threshold, scale * null.residual, scale * gradient)
        """The last checkpoint up to which the path is proven."""
        self._previous = _Anchor(np.inf, self._anchor.dual, np.zeros_like(gradient))
        """The start of the latest stretch."""
        self._proven = 0
        """How many steps of that stretch lead up to the anchor."""

    def propose(self, thresholds: Floats) -> None:
        """Solve on the genes in use and on those whose gradient, linear in 1/λ, comes near."""
        now, before, last = self._anchor, self._previous, self.stretch
        ahead = 1 / thresholds[-1] - 1 / now.threshold
        reach = _TREND * ahead / (1 / now.threshold - 1 / before.threshold)
        is_member = np.empty(len(now.gradient), bool)
        _mark_likely(now.gradient, before.gradient, reach, _LIKELY, last, is_member)
        thresholds = np.concatenate([last.thresholds[-EARLIER:], thresholds])
        self.stretch = Stretch.unsolved(is_member.nonzero()[0], thresholds, self.problem)
        self._previous, self._proven = now, 0
        self._solve(last.members, last.coefficients[-EARLIER:], resumes=False)

    def checkpoints(self) -> Floats:
        """Return the dual points at which `accept` needs every gene's gradient."""
        return self._route.duals[self._route.is_checkpoint]

    def accept(self, gradients: Floats) -> bool:
        """Return whether the stretch is optimal, given the gradients at the checkpoints.

        If a gene outside the working set would enter, the stretch is solved again from there.
        """
        stretch, route, first = self.stretch, self._route, self._proven
        known = Gradients(self._anchor.gradient, gradients)
        proven, suspects, sizes = outside_gradients(self.genes, stretch.members, route, known)
        if len(passed := route.is_checkpoint[:proven].nonzero()[0]):
            step = first + int(passed[-1])
            threshold, gradient = stretch.thresholds[EARLIER + step], gradients[len(passed) - 1]
            self._anchor = _Anchor(threshold, stretch.duals[step], gradient.copy())
            self._proven = step + 1
        if proven == len(route.duals):
            return True
        members = np.sort(np.concatenate([stretch.members, suspects[sizes > _LIKELY]]))
        coefficients = np.zeros((len(stretch.thresholds), self._space.first_gene + len(members)))
        self.stretch = stretch._replace(members=members, coefficients=coefficients)
        reached = stretch.coefficients[: EARLIER + first + proven + 1]
        self._solve(stretch.members, reached, resumes=True)
        return False

    def solutions(self, saturated: Mask) -> list[Solution]:
        """Return the solutions of the latest stretch, given which of them are saturated."""
        return solutions_of(self.stretch, self.genes, saturated)

    def _solve(self, known_members: Indices, known: Floats, resumes: bool) -> None:
        """Solve the stretch, whose first rows of coefficients are `known` for other members.

        If it `resumes`, the last of them is only where its step starts.
        """
        stretch = self.stretch
        work = self._space.with_room(len(stretch.members))
        _change_members(self.genes, known_members, known, stretch, self.problem.gram, work)
        descend(self.problem, stretch, len(known) - EARLIER - resumes, resumes, work)
        unproven = stretch.duals[self._proven :]
        self._route = plan_route(self._anchor.dual, unproven, self._inverse_weights)


def solutions_of(stretch: Stretch, genes: Genes, saturated: Mask) -> list[Solution]:
    """Return a stretch's solutions for the columns as the design has them."""
    rows, members = stretch.coefficients[EARLIER:], stretch.members
    q = rows.shape[1] - len(members)
    rescaled = rows[:, q:] * genes.inverse_sd[members]
    intercepts = rows[:, 0] - rescaled @ genes.mean[members]
    steps, used = rows[:, q:].nonzero()
    chosen, coefficients = members[used], rescaled[steps, used]
    bounds = pairwise(steps.searchsorted(np.arange(len(rows) + 1)).tolist())
    states = zip(stretch.converged.tolist(), saturated.tolist(), strict=True)
    return [
        Solution(intercept, fixed, chosen[start:end], coefficients[start:end], *state)
        for intercept, fixed, (start, end), state in zip(
            intercepts, rows[:, 1:q], bounds, states, strict=True
        )
    ]


@kernel
def _mark_likely(
    now: Floats, before: Floats, reach: float, least: float, last: Stretch, is_member: Mask
) -> None:
    """Mark the genes whose extrapolated gradient passes `least`, and those in use after `last`."""
    for j in range(len(is_member)):
        is_member[j] = abs(now[j] + np.float32(reach) * (now[j] - before[j])) > np.float32(least)
    first_gene = last.coefficients.shape[1] - len(last.members)
    for slot, j in enumerate(last.members):
        is_member[j] |= last.coefficients[-1, first_gene + slot] != 0


@kernel
def _change_members(
    genes: Genes, old_members: Indices, known: Floats, stretch: Stretch, gram: Gram, work: Work
) -> None:
    """Gather a stretch's genes, and carry over the `known` coefficients and their Gram matrix."""
    first_gene = known.shape[1] - len(old_members)
    gather(genes, stretch.members, work.columns[first_gene:])
    _match_columns(first_gene, old_members, stretch.members, work.new_number)
    for column in range(known.shape[1]):
        if work.new_number[column] != DROPPED:
            for row in range(len(known)):
                stretch.coefficients[row, work.new_number[column]] = known[row, column]
        if column >= first_gene and known[-1, column] == 0:
            work.new_number[column] = DROPPED
    renumber(gram, work.new_number)


@helper
def _match_columns(first_gene: int, old: Indices, new: Indices, numbers: Indices) -> None:
    """Write where each column is once the members are `new`, or `DROPPED`."""
    for column in range(first_gene):
        numbers[column] = column
    slot = 0
    for old_slot in range(len(old)):
        while slot < len(new) and new[slot] < old[old_slot]:
            slot += 1
        stays = slot < len(new) and new[slot] == old[old_slot]
        numbers[first_gene + old_slot] = first_gene + slot if stays else DROPPED
