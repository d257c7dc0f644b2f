"""The path solver: every loss and penalty, for several weightings of one matrix at once.

A fold is a weight vector. The folds advance together, a stretch of λ at a time, each on a small
working set of the genes likely to enter. One matrix product then gives every gene's gradient at
the end of the stretch, and that is enough to prove optimality all along it: the dual points
θ = residual / threshold lie close to the segment between its two ends, so by Cauchy-Schwarz

    |x'θ| ≤ max(|x'θ_start|, |x'θ_end|) + ‖x‖ · distance(θ, segment).

Only the few genes for which this exceeds 1 are checked at each λ.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from farmpipe.models.arrays import Floats, Indices, Mask
from farmpipe.models.descent import ENTRY_MARGIN, Problem, descend
from farmpipe.models.losses import LINEAR, Response, deviance
from farmpipe.models.penalties import PENALTIES, Penalty
from farmpipe.models.scaling import gather, moments

GRID_SIZE = 100
STRETCH = 8
TOLERANCE = 5e-9
"""Of the deviance without genes: the most that a last coordinate update may still gain."""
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


class Step(NamedTuple):
    """One solution, for the columns as the design has them."""

    intercept: float
    fixed: Floats
    genes: Indices
    coefficients: Floats
    converged: bool
    saturated: bool


class _Anchor(NamedTuple):
    """A dual point at which every gene's gradient is known."""

    level: float
    dual: Floats
    gradient: Floats


class Stretch(NamedTuple):
    """One fit's solutions at consecutive λ."""

    members: Indices
    coefficients: Floats
    """(2 + steps, 1 + q + members) standardised, after the two solutions that came before."""
    scores: Floats
    duals: Floats
    sweeps: Floats


class Fit:
    """The state of one weighting along the path."""

    def __init__(
        self,
        design: Design,
        weights: Floats,
        scaling: tuple[Floats, Floats],
        penalty: Penalty,
        tolerance: float,
    ) -> None:
        self.genes, (self.mean, self.inverse) = design.genes, scaling
        self.fixed = np.vstack([np.ones(len(weights)), design.fixed]).astype(np.float32)
        ridge = np.zeros(len(self.fixed))
        ridge[1:] = design.ridge / weights.sum()
        response, weights = design.response, weights / weights.sum()
        spread = 1.0
        if response.loss == LINEAR:
            mean = weights @ response.value
            spread = max(np.sqrt(weights @ np.square(response.value - mean)), 1e-8 * abs(mean)) or 1
        gene_ridge = (1 / penalty.l1_share - 1) / spread
        null = Problem(
            response,
            weights,
            ridge,
            penalty.shape,
            penalty.most_sweeps,
            gene_ridge,
            _NULL_TOLERANCE * spread**2,
        )
        coefficients = np.zeros((3, len(self.fixed)))
        scores, residuals, sweeps = descend(null, self.fixed, np.ones(3), coefficients)
        self.null_deviance = float(deviance(response, scores[0], weights))
        self.problem = null._replace(tolerance=max(tolerance * self.null_deviance, null.tolerance))
        self.inverse_weights = np.divide(1, weights, out=np.zeros(len(weights)), where=weights > 0)
        self.last = Stretch(
            np.empty(0, np.int64), coefficients[[2, 2]], scores, self._centred(residuals), sweeps
        )

    def begin(self, gradient: Floats, level: float) -> None:
        """Start from the fit without genes, whose gradient is given, as if solved at `level`."""
        self.levels = np.array([level, level])
        self.anchor = _Anchor(level, self.last.duals[0] / level, gradient / np.float32(level))
        self.previous = _Anchor(np.inf, self.anchor.dual, np.zeros_like(gradient))

    def likely(self, level: float) -> Mask:
        """The genes in use, and those whose gradient, linear in 1/λ, comes near by `level`."""
        now, before = self.anchor, self.previous
        reach = (1 / level - 1 / now.level) / (1 / now.level - 1 / before.level)
        expected = now.gradient + np.float32(reach) * (now.gradient - before.gradient)
        likely = np.abs(expected) > _LIKELY
        likely[self.last.members[self._in_use()]] = True
        return likely

    def solve(self, members: Indices, levels: Floats) -> Stretch:
        q, used = len(self.fixed), self._in_use()
        columns = np.empty((q + len(members), self.genes.shape[1]), dtype=np.float32)
        columns[:q] = self.fixed
        gather(self.genes, members, self.mean, self.inverse, columns[q:])
        coefficients = np.zeros((2 + len(levels), len(columns)))
        coefficients[:2, :q] = self.last.coefficients[-2:, :q]
        kept = q + np.searchsorted(members, self.last.members[used])
        coefficients[:2, kept] = self.last.coefficients[-2:, q + used]
        scores, residuals, sweeps = descend(
            self.problem, columns, np.concatenate([self.levels, levels]), coefficients
        )
        duals = self._centred(residuals) / levels[:, None]
        return Stretch(members, coefficients, scores, duals, sweeps)

    def complete(self, stretch: Stretch, levels: Floats, gradient: Floats) -> None:
        """Accept a stretch, given the gradient at its end, once no gene outside it would enter."""
        end = _Anchor(levels[-1], stretch.duals[-1], gradient)
        while len(missed := self._violators(stretch, end)):
            stretch = self.solve(np.union1d(stretch.members, missed), levels)
        self.last, self.previous, self.anchor = stretch, self.anchor, end
        self.levels = np.concatenate([self.levels, levels])[-2:]

    def deviances(self) -> Floats:
        """The mean deviance of the fit's own samples over the last stretch."""
        return deviance(self.problem.response, self.last.scores, self.problem.weights)

    def saturated(self, deviances: Floats) -> Mask:
        """Where nothing is left to explain, or the coefficients are running off to infinity."""
        share = _SATURATED_LINEAR if self.problem.response.loss == LINEAR else _SATURATED
        return (deviances < share * self.null_deviance) | (
            self.last.sweeps >= self.problem.most_sweeps
        )

    def _violators(self, stretch: Stretch, end: _Anchor) -> Indices:
        offsets, segment = stretch.duals - self.anchor.dual, end.dual - self.anchor.dual
        direction = segment * self.inverse_weights
        along = (offsets @ direction / (segment @ direction or 1.0)).clip(0, 1)
        offsets -= along[:, None] * segment
        distance = float(np.sqrt((np.square(offsets) @ self.inverse_weights).max()))
        unproven = np.maximum(np.abs(self.anchor.gradient), np.abs(end.gradient)) > 1 - distance
        unproven[stretch.members] = False
        suspects = np.flatnonzero(unproven)
        gradients = stretch.duals.astype(np.float32) @ self.genes[suspects].T
        return suspects[np.abs(gradients).max(axis=0) * self.inverse[suspects] > 1 + ENTRY_MARGIN]

    def _in_use(self) -> Indices:
        return np.flatnonzero(self.last.coefficients[-1, len(self.fixed) :])

    def _centred(self, residuals: Floats) -> Floats:
        """With a sum of exactly 0, a gradient needs no gene's mean."""
        return residuals - residuals.sum(axis=1, keepdims=True) * self.problem.weights


def steps_of(fit: Fit) -> list[Step]:
    """The solutions of a fit's last stretch."""
    q, steps = len(fit.fixed), []
    converged, saturated = fit.last.sweeps < fit.problem.most_sweeps, fit.saturated(fit.deviances())
    for row, *state in zip(fit.last.coefficients[2:], converged, saturated, strict=True):
        used = np.flatnonzero(row[q:])
        genes = fit.last.members[used]
        coefficients = row[q + used] * fit.inverse[genes]
        intercept = row[0] - coefficients @ fit.mean[genes]
        steps.append(Step(intercept, row[1:q], genes, coefficients, *state))
    return steps


class Solver:
    """Fits for the rows of (m, n) `weights`, on a grid of λ set by the first of them."""

    def __init__(
        self,
        design: Design,
        weights: Floats,
        penalty: Penalty,
        lambdas: Floats | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.genes, self.done = design.genes, 0
        scalings = zip(*moments(design.genes, weights / weights.sum(axis=1)[:, None]), strict=True)
        self.fits = [
            Fit(design, row, scaling, penalty, tolerance)
            for row, scaling in zip(weights, scalings, strict=True)
        ]
        gradients = self._scan(fit.last for fit in self.fits)
        first = max(float(np.abs(gradients[0]).max()), np.sqrt(self.fits[0].problem.tolerance))
        if lambdas is None:
            lambdas = first / penalty.l1_share * np.geomspace(1, penalty.depth, GRID_SIZE)
        self.lambdas, self.levels = lambdas, lambdas * penalty.l1_share
        for fit, gradient in zip(self.fits, gradients, strict=True):
            fit.begin(gradient, max(first, self.levels[0]) * (1 + ENTRY_MARGIN))

    def advance(self, steps: int = STRETCH) -> None:
        """Move every fit on by `steps` values of λ, or to the end of the grid."""
        levels = self.levels[self.done : self.done + steps]
        stretches = [fit.solve(np.flatnonzero(fit.likely(levels[-1])), levels) for fit in self.fits]
        for fit, stretch, gradient in zip(self.fits, stretches, self._scan(stretches), strict=True):
            fit.complete(stretch, levels, gradient)
        self.done += len(levels)

    def extend(self, steps: list[Step], most_genes: int) -> list[Step]:
        """Continue the first fit's `steps` alone, until they saturate or exceed `most_genes`."""
        self.fits, steps = self.fits[:1], list(steps)
        while self.done < len(self.lambdas) and len(within(steps, most_genes)) == len(steps):
            self.advance()
            steps += steps_of(self.fits[0])
        return steps

    def _scan(self, stretches: Iterable[Stretch]) -> Floats:
        """(m, p) every gene's gradient at the end of each fit's stretch."""
        duals = np.array([stretch.duals[-1] for stretch in stretches], dtype=np.float32)
        gradients = duals @ self.genes.T
        for fit, gradient in zip(self.fits, gradients, strict=True):
            gradient *= fit.inverse
        return gradients


def solve_path(
    design: Design, weights: Floats, most_genes: int, penalty: Penalty = PENALTIES["lasso"]
) -> list[Step]:
    """One path under (n,) weights, down the default grid while it has at most `most_genes`."""
    return within(Solver(design, weights[None], penalty).extend([], most_genes), most_genes)


def within(steps: list[Step], most_genes: int) -> list[Step]:
    """The steps before the path first exceeds `most_genes` or saturates, but at least one."""
    over = (i for i, step in enumerate(steps) if len(step.genes) > most_genes or step.saturated)
    return steps[: max(next(over, len(steps)), 1)]
