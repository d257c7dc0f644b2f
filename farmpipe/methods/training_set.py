"""What a method is given, and how its coefficients become a frozen model."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.factors import Factors
from farmpipe.core.links import Link
from farmpipe.core.model import Model
from farmpipe.core.result import Result
from farmpipe.core.rows import filled, observed_means
from farmpipe.core.standardized import Standardized
from farmpipe.solver.folds import Folds, draw_folds
from farmpipe.solver.losses import Response
from farmpipe.solver.regression import VAGUE, WEAKLY_INFORMATIVE, separates
from farmpipe.solver.working_set import Design

SEPARATED = (
    "The factors or covariates alone predict some training outcomes perfectly, so their "
    "coefficients have no finite estimate. They were shrunk by a normal prior with SD 2.5."
)
_ROUNDING = 1e-12
"""A covariate whose spread is a smaller share of its mean is constant."""


class _Covariates(NamedTuple):
    values: Floats
    center: Floats
    scale: Floats


@dataclass(frozen=True)
class TrainingSet:
    """Training samples, standardised and with their factors, as a method is given them."""

    data: Dataset
    scaled: Standardized
    factors: Factors
    split: int | None = None
    """Which prediction split this is; None for the whole cohort."""

    def rng(self, seed: int) -> np.random.Generator:
        """Start the stream that all methods of this split share. Another one drew the split."""
        stream = (1, 0) if self.split is None else (2, self.split)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))

    def folds(self, count: int, seed: int) -> Folds:
        """Draw the cross-validation folds, which are the same for every method of this split."""
        return draw_folds(self.data.outcome, self.data.groups, count, self.rng(seed))

    @cached_property
    def response(self) -> Response:
        return Response.of(self.data.outcome)

    @cached_property
    def weights(self) -> Floats:
        return self.data.outcome.sample_weights()

    @cached_property
    def candidates(self) -> Floats:
        """(p', n) float32 U: what the factors leave of the standardised genes."""
        return self.factors.remove_from(self.scaled.values)

    @cached_property
    def fixed(self) -> Floats:
        """(q, n) the columns that are always in the model: factor scores, then covariates.

        Each has mean 0, and SD 1 or, if it has two values, a range of 1. A covariate that is
        constant in these samples is all 0.
        """
        return np.vstack([self.factors.scores, self._covariates.values])

    @cached_property
    def separated(self) -> bool:
        """Whether the fixed columns alone predict some outcomes perfectly."""
        return separates(self.response, self.fixed, self.weights)

    @property
    def fixed_ridge(self) -> float:
        """The prior precision that keeps the coefficients of `fixed` finite."""
        return WEAKLY_INFORMATIVE if self.separated else VAGUE

    @property
    def design(self) -> Design:
        """The selection problem, as the path solver takes it."""
        return Design(self.response, self.candidates, self.fixed, self.fixed_ridge)

    @property
    def notes(self) -> tuple[str, ...]:
        return (SEPARATED,) if self.separated else ()

    def result(
        self, intercept: float, fixed: Floats, genes: Indices, coefficients: Floats
    ) -> Result:
        """Freeze score = intercept + fixed @ self.fixed + coefficients @ self.candidates[genes].

        A new sample z has factors f = (B'B)⁻¹B'z and candidates z − Bf, so with factor
        coefficients γ and gene coefficients β its genes weigh β + B(B'B)⁻¹(γ − B'β).
        """
        order = np.argsort(genes)
        order = order[coefficients[order] != 0]
        genes, coefficients = genes[order], coefficients[order]
        on_factors, on_covariates = np.split(fixed, [len(self.factors.scores)])
        used, weights = genes, coefficients
        if len(on_factors):
            left = on_factors - coefficients @ self.factors.loadings[genes]
            used, weights = np.arange(len(self.scaled.genes)), self.factors.gene_weights(left)
            weights[genes] += coefficients
        score = intercept + fixed @ self.fixed
        if len(genes):  # A reference row need not form U.
            score += coefficients @ self.candidates[genes]
        link, shift = self.data.outcome.fit_link(score)
        model = self._on_raw_scale(link, intercept + shift, on_covariates, used, weights)
        return Result(model, self.scaled.genes[genes], coefficients, notes=self.notes)

    def _on_raw_scale(
        self, link: Link, intercept: float, on_covariates: Floats, used: Indices, weights: Floats
    ) -> Model:
        scaled, covariates = self.scaled, self._covariates
        weights, on_covariates = weights / scaled.scale[used], on_covariates / covariates.scale
        shift = weights @ scaled.center[used] + on_covariates @ covariates.center
        return Model(
            link=link,
            intercept=float(intercept - shift),
            genes=scaled.genes[used],
            weights=weights,
            center=scaled.center[used],
            fill=scaled.fill[used],
            fills_low=scaled.fills_low,
            spread=scaled.scale[used],
            lower=np.full(len(used), -np.inf),
            upper=np.full(len(used), np.inf),
            covariate_weights=on_covariates,
            covariate_fill=covariates.center,
        )

    @cached_property
    def _covariates(self) -> _Covariates:
        raw = self.data.covariates
        center = observed_means(raw)
        centred = filled(raw, center) - center[:, None]
        # Scaled by its SD, a rare category would all but escape the prior on its coefficient.
        low, high = centred.min(axis=1, keepdims=True), centred.max(axis=1, keepdims=True)
        two_valued = ((centred == low) | (centred == high) | np.isnan(raw)).all(axis=1)
        spread = np.where(two_valued, (high - low)[:, 0], centred.std(axis=1))
        scale = np.where(spread > _ROUNDING * np.abs(center), spread, np.inf)
        return _Covariates(centred / scale[:, None], center, scale)
