"""One weighting of the samples, followed along the path a stretch of λ at a time.

A stretch is solved on a small working set of the genes likely to enter. Every gene's gradient at
its end is then enough to prove optimality all along it: the dual points θ = residual / threshold
lie close to the segment between the stretch's two ends, so by Cauchy-Schwarz

    |x'θ| ≤ max(|x'θ_start|, |x'θ_end|) + ‖x‖ · distance(θ, segment).

Only the few genes for which this exceeds 1 are checked at each λ.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import LINEAR
from farmpipe.solver.descent import ENTRY_MARGIN, Problem, descend, padded
from farmpipe.solver.losses import Response, deviance
from farmpipe.solver.moments import gather
from farmpipe.solver.penalties import Penalty

_LIKELY = 0.85
_NULL_TOLERANCE = 1e-14
# A linear fit can truly explain 99%, where a logistic or Cox fit has only separated the samples.
_SATURATED = 0.01
_SATURATED_LINEAR = 0.001


class Design(NamedTuple):
    response: Response
    genes: Floats
    """(p, n) float32, centred, with SDs of about 1 or less. Each fit rescales them to SD 1."""
    fixed: Floats
    """(q, n) centred columns that are always in the model."""
    ridge: float | Floats
    """Their prior precisions: Σ ridge · coefficient² is added to the deviance."""


class Solution(NamedTuple):
    """One solution, for the columns as the design has them."""

    intercept: float
    fixed: Floats
    genes: Indices
    coefficients: Floats
    converged: bool
    saturated: bool


class Stretch(NamedTuple):
    """Solutions at consecutive λ."""

    members: Indices
    coefficients: Floats
    """(2 + steps, 1 + q + members) standardised, after the two solutions that came before."""
    scores: Floats
    duals: Floats
    converged: Mask

    def before(self, step: int) -> "Stretch":
        by_step = self.scores[:step], self.duals[:step], self.converged[:step]
        return Stretch(self.members, self.coefficients[: 2 + step], *by_step)


class _Anchor(NamedTuple):
    """A dual point at which every gene's gradient is known."""

    level: float
    dual: Floats
    gradient: Floats


class FoldPath:
    """It starts as the fit without genes. A `level` is the gradient at which a gene enters."""

    def __init__(
        self,
        design: Design,
        weights: Floats,
        scaling: tuple[Floats, Floats],
        penalty: Penalty,
    ) -> None:
        self.genes, (self.mean, self.inverse) = design.genes, scaling
        n = len(weights)
        self.fixed = padded(1 + len(design.fixed), n)
        self.fixed[0, :n], self.fixed[1:, :n] = 1, design.fixed
        self.problem = null = _null_problem(design, weights, penalty)
        coefficients = np.zeros((3, len(self.fixed)))
        scores, residuals, converged = descend(null, self.fixed, np.ones(3), coefficients)
        no_genes = np.empty(0, dtype=np.int64)
        self.last = Stretch(
            no_genes, coefficients[[2, 2]], scores, self._centred(residuals), converged
        )
        self.null_deviance = float(self.deviances()[0])
        self.problem = null._replace(
            tolerance=max(penalty.tolerance * self.null_deviance, null.tolerance)
        )
        self.least_level = 1000 * np.sqrt(null.tolerance)
        """A grid that started below this would fit rounding errors."""
        self._inverse_weights = (weights > 0) / np.where(weights > 0, null.weights, 1.0)

    def begin(self, gradient: Floats, level: float) -> None:
        """Count the fit without genes, whose gradient is given, as solved at `level`."""
        self._levels = np.array([level, level])
        self._anchor = _Anchor(level, self.last.duals[0] / level, gradient / np.float32(level))
        self._previous = _Anchor(np.inf, self._anchor.dual, np.zeros_like(gradient))

    def propose(self, levels: Floats) -> Stretch:
        """Solve on the genes in use and on those whose gradient, linear in 1/λ, comes near."""
        now, before = self._anchor, self._previous
        reach = (1 / levels[-1] - 1 / now.level) / (1 / now.level - 1 / before.level)
        expected = now.gradient + np.float32(reach) * (now.gradient - before.gradient)
        likely = np.abs(expected) > _LIKELY
        last, q = self.last, len(self.fixed)
        used = last.coefficients[-1] != 0
        used[:q] = True
        known = last.before(0)._replace(
            members=last.members[used[q:]], coefficients=last.coefficients[-2:, used]
        )
        likely[known.members] = True
        return self._solve(likely.nonzero()[0], levels, known)

    def complete(self, stretch: Stretch, levels: Floats, gradient: Floats) -> None:
        """Accept a stretch, given the gradient at its end, once no gene outside it would enter."""
        end = _Anchor(levels[-1], stretch.duals[-1], gradient)
        while True:
            suspects, gradients = self._unproven(stretch, end)
            if not (wrong := (gradients > 1 + ENTRY_MARGIN).any(axis=1)).any():
                break
            members = np.union1d(stretch.members, suspects[gradients.max(axis=0) > _LIKELY])
            stretch = self._solve(members, levels, stretch.before(int(wrong.argmax())))
        self.last, self._previous, self._anchor = stretch, self._anchor, end
        self._levels = np.concatenate([self._levels, levels])[-2:]

    def steps(self) -> list[Solution]:
        """The solutions of the last stretch."""
        q, steps = len(self.fixed), []
        states = zip(self.last.converged, self.saturated(self.deviances()), strict=True)
        for row, state in zip(self.last.coefficients[2:], states, strict=True):
            used = row[q:].nonzero()[0]
            genes = self.last.members[used]
            coefficients = row[q + used] * self.inverse[genes]
            intercept = row[0] - coefficients @ self.mean[genes]
            steps.append(Solution(intercept, row[1:q], genes, coefficients, *state))
        return steps

    def deviances(self) -> Floats:
        """The mean deviance of the fit's own samples over the last stretch."""
        return deviance(self.problem.response, self.last.scores, self.problem.weights)

    def saturated(self, deviances: Floats) -> Mask:
        """Where nothing is left to explain, or the coefficients are running off to infinity."""
        share = _SATURATED_LINEAR if self.problem.response.loss == LINEAR else _SATURATED
        return (deviances < share * self.null_deviance) | ~self.last.converged

    def _solve(self, members: Indices, levels: Floats, known: Stretch) -> Stretch:
        """Finish a stretch of which the first steps, or only the two before it, are known."""
        q, done = len(self.fixed), len(known.scores)
        columns = padded(q + len(members), self.genes.shape[1])
        columns[:q] = self.fixed
        gather(self.genes, members, self.mean, self.inverse, columns[q:])
        coefficients = np.zeros((2 + len(levels), len(columns)))
        place = np.concatenate([np.arange(q), q + np.searchsorted(members, known.members)])
        coefficients[: 2 + done, place] = known.coefficients
        scores, residuals, converged = descend(
            self.problem,
            columns,
            np.concatenate([self._levels, levels])[done:],
            coefficients[done:],
        )
        duals = self._centred(residuals) / levels[done:, None]
        return Stretch(
            members,
            coefficients,
            np.concatenate([known.scores, scores]),
            np.concatenate([known.duals, duals]),
            np.concatenate([known.converged, converged]),
        )

    def _unproven(self, stretch: Stretch, end: _Anchor) -> tuple[Indices, Floats]:
        """The outside genes that the bound does not clear, and their (steps, genes) |gradients|."""
        start = self._anchor
        offsets, segment = stretch.duals - start.dual, end.dual - start.dual
        direction = segment * self._inverse_weights
        along = (offsets @ direction / (segment @ direction or 1.0)).clip(0, 1)
        offsets -= along[:, None] * segment
        distance = float(np.sqrt((np.square(offsets) @ self._inverse_weights).max()))
        unproven = np.maximum(np.abs(start.gradient), np.abs(end.gradient)) > 1 - distance
        unproven[stretch.members] = False
        suspects, duals = unproven.nonzero()[0], stretch.duals.astype(np.float32)
        if len(suspects) > len(unproven) // 4:
            gradients = (self.genes @ duals.T).take(suspects, axis=0)
        else:
            gradients = self.genes.take(suspects, axis=0) @ duals.T
        return suspects, np.abs(gradients.T, order="C") * self.inverse[suspects]

    def _centred(self, residuals: Floats) -> Floats:
        """With a sum of exactly 0, a gradient needs no gene's mean."""
        return residuals - residuals.sum(axis=1, keepdims=True) * self.problem.weights


def _null_problem(design: Design, weights: Floats, penalty: Penalty) -> Problem:
    """At a tolerance near rounding, since the grid of λ starts from its gradient."""
    ridge = np.zeros(1 + len(design.fixed))
    ridge[1:] = design.ridge / weights.sum()
    response, weights, spread = design.response, weights / weights.sum(), 1.0
    if response.loss == LINEAR:
        mean = weights @ response.value
        spread = max(np.sqrt(weights @ np.square(response.value - mean)), 1e-8 * abs(mean)) or 1.0
    return Problem(
        response=response,
        weights=weights,
        ridge=ridge,
        shape=penalty.shape,
        most_sweeps=penalty.most_sweeps,
        gene_ridge=(1 / penalty.l1_share - 1) / spread,
        tolerance=_NULL_TOLERANCE * spread**2,
    )
