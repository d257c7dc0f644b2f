"""What a method is given, and how its coefficients become a frozen model."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.factors import Factors
from farmpipe.core.fits.model import Model
from farmpipe.core.fits.result import BatchTerms, FoldScores, Result
from farmpipe.core.fits.standardized import Standardized
from farmpipe.core.links import Link
from farmpipe.core.outcomes import Multiclass, Target
from farmpipe.core.rows import filled, means_and_sds, medians, observed_means, weighted_columns
from farmpipe.solver.folds import Folds, draw_folds
from farmpipe.solver.losses import Response, derivatives, has_intercept
from farmpipe.solver.regression import VAGUE, WEAKLY_INFORMATIVE, Regression, regress, separates
from farmpipe.solver.ridge import Ridge
from farmpipe.solver.working_set import Design

SEPARATED = (
    "The factors, covariates or batches alone predict some training outcomes perfectly, so their "
    "coefficients have no finite estimate. They were shrunk by a normal prior with SD 2.5."
)
_BLOCK_GENES = 256
_ROUNDING = 1e-12
"""A covariate whose spread is a smaller share of its mean is constant."""


T = TypeVar("T")


class _Covariates(NamedTuple):
    values: Floats
    center: Floats
    scale: Floats
    batch_centers: Floats
    """(batches, c)"""


@dataclass(frozen=True)
class TrainingSet:
    """Training samples, standardised and with their factors, as a method is given them."""

    data: Dataset
    scaled: Standardized
    factors: Factors
    split: int | None = None
    """Which prediction split this is; None for the whole cohort."""
    shared: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)
    """What is made from `scaled` and `factors` alone, and so serves every target."""

    def rng(self, seed: int) -> np.random.Generator:
        """Start the stream that all methods of this split share. Another one drew the split."""
        stream = (1, 0) if self.split is None else (2, self.split)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))

    def folds(self, count: int, seed: int) -> Folds:
        """Draw the cross-validation folds, which are the same for every method of this split."""
        return draw_folds(self.data.outcome, self.data.groups, count, self.rng(seed))

    @property
    def outcome(self) -> Target:
        """What its one score predicts. Several classes are fitted `by_target`."""
        assert not isinstance(self.data.outcome, Multiclass)
        return self.data.outcome

    def by_target(self) -> list["TrainingSet"]:
        """Return a training set for each score: this one, or each class against the rest."""
        if not self.data.outcome.scored_classes:
            return [self]
        return [replace(self, data=data) for data in self.data.by_target()]

    @cached_property
    def response(self) -> Response:
        return Response.of(self.outcome)

    @cached_property
    def weights(self) -> Floats:
        return self.data.outcome.sample_weights()

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return what `make` gives, which must not depend on the outcome, and keep it."""
        if key not in self.shared:
            self.shared[key] = make()
        return self.shared[key]

    @property
    def candidates(self) -> Floats:
        """(p', n) float32 U: what the factors leave of the standardised genes."""
        return self.once("candidates", lambda: self.factors.remove_from(self.scaled.values))

    @cached_property
    def fixed(self) -> Floats:
        """(q, n) the columns that are always in the model: factors, covariates, then batches.

        Each has mean 0, and SD 1 or, if it has two values, a range of 1. A covariate that is
        constant within each batch is all 0.
        """
        return np.vstack([self.factors.scores, self._covariates.values, self._batch_indicators])

    @cached_property
    def separated(self) -> bool:
        """Whether the fixed columns alone predict some outcomes perfectly."""
        return separates(self.response, self.fixed, self.weights)

    @property
    def fixed_ridge(self) -> float:
        """The prior precision that keeps the coefficients of `fixed` finite."""
        return WEAKLY_INFORMATIVE if self.separated else VAGUE

    @cached_property
    def null(self) -> Regression:
        """The fit of the fixed columns alone."""
        return regress(self.response, self.fixed, self.weights, self.fixed_ridge)

    @property
    def null_derivatives(self) -> tuple[Floats, Floats]:
        """The (n,) residuals and curvatures of `null`."""
        return derivatives(self.response, self.null.score, self.weights)

    @property
    def design(self) -> Design:
        """The selection problem, as the path solver takes it."""
        return Design(self.response, self.candidates, self.fixed, self.fixed_ridge)

    @property
    def ridge(self) -> Ridge:
        """The ridge regression of any sets of `candidates`."""
        return Ridge(self.response, self.fixed, self.weights, self.fixed_ridge)

    def columns_of(self, samples: Dataset, genes: Indices) -> tuple[Floats, Floats]:
        """Return test samples' rows `genes` of `candidates`, and their `fixed`, without factors.

        A sample of no training batch is centred and filled as the frozen model would do it.
        """
        assert not len(self.factors.scores)
        scaled, covariates, outcome = self.scaled, self._covariates, self.data.outcome
        measured = samples.expression[scaled.genes[genes]]
        values, fixed = np.empty(measured.shape), np.zeros((len(self.fixed), len(samples)))
        trained, terms = outcome.batch_rows(), len(covariates.center)
        for code, rows in samples.outcome.batch_rows().items():
            center, fill, usual = scaled.center[genes], scaled.fill[genes], covariates.center
            of_batch, offsets = measured[:, rows], np.zeros(len(rows))
            if scaled.batches is not None and code in trained:
                batch = list(trained).index(code)
                center, fill = (level[batch, genes] for level in scaled.batches)
                usual = covariates.batch_centers[batch]
                fixed[terms:, rows] = self._batch_indicators[:, trained[code][:1]]
            elif outcome.cohorts is not None:
                offsets = np.nan_to_num(medians(of_batch.T - center))
            values[:, rows] = (
                filled(of_batch, fill) + np.isnan(of_batch) * offsets - center[:, None]
            )
            fixed[:terms, rows] = filled(samples.covariates[:, rows], usual) - usual[:, None]
        fixed[:terms] /= covariates.scale[:, None]
        return values / scaled.scale[genes, None], fixed

    @property
    def notes(self) -> tuple[str, ...]:
        return (SEPARATED,) if self.separated else ()

    def without_genes(self) -> Result:
        """Fit and freeze the fixed columns alone."""
        return self.result(self.null.intercept, self.null.coefficients, np.arange(0), np.empty(0))

    def score(
        self, intercept: float, fixed: Floats, genes: Indices, coefficients: Floats
    ) -> Floats:
        """Return the training samples' scores under the coefficients that `result` takes."""
        score = intercept + fixed @ self.fixed
        # Block by block, so that a dense score makes no float64 matrix, and one without genes no U.
        for start in range(0, len(genes), _BLOCK_GENES):
            block = slice(start, start + _BLOCK_GENES)
            score += coefficients[block] @ self.candidates[genes[block]]
        return score

    def with_folds(self, result: Result, folds: Folds, score: Callable[[int], Floats]) -> Result:
        """Let a result give its folds' scores, from a function that gives those of one fold."""

        def fold_scores() -> FoldScores:
            scores = np.array([score(fold) for fold in range(len(folds.held_out))])
            return FoldScores(self.scaled.samples, folds.held_out, scores)

        return replace(result, fold_scores=fold_scores)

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
        ends = np.cumsum([len(self.factors.scores), len(self.data.covariates)])
        on_factors, on_covariates, _ = np.split(fixed, ends)
        used, weights = genes, coefficients
        if len(on_factors):
            left = on_factors - coefficients @ self.factors.loadings[genes]
            used, weights = np.arange(len(self.scaled.genes)), self.factors.gene_weights(left)
            weights[genes] += coefficients
        score = self.score(intercept, fixed, genes, coefficients)
        link, shift = self.outcome.fit_link(score)
        model = self._on_raw_scale(link, intercept + shift, on_covariates, used, weights)
        result = Result(model, self.scaled.genes[genes], coefficients, notes=self.notes)
        if self.data.outcome.batches is None:
            return result
        return self._with_batches(result, used, score)

    def _with_batches(self, result: Result, used: Indices, score: Floats) -> Result:
        """Give each batch the intercept and link of its training scores, and the model one for all.

        Genes and covariates are centred within batches, so a batch's mean score is at its centres.
        """
        model, outcome, levels = result.model, self.outcome, self.scaled.batches
        terms, without_intercept = {}, np.empty(len(score))
        for position, (code, rows, batch) in enumerate(self._batches):
            center = fill = np.empty(0)
            if levels is not None:
                center, fill = levels.center[position, used], levels.fill[position, used]
            covariates = self._covariates.batch_centers[position]
            at_centers = model.weights @ center + model.covariate_weights @ covariates
            intercept = float(score[rows].mean() - at_centers)
            link, shift = batch.fit_link(score[rows])
            terms[code] = BatchTerms(link, intercept + shift, center, fill, covariates)
            without_intercept[rows] = score[rows] - intercept
        intercept = outcome.common_intercept(without_intercept, score)
        link, shift = outcome.fit_link(without_intercept + intercept)
        pooled = outcome.cohorts is not None
        model = replace(model, link=link, intercept=intercept + shift, pooled=pooled)
        return replace(result, model=model, batch_terms=terms)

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
    def _batches(self) -> list[tuple[int, Indices, Target]]:
        """Each batch's code, samples and outcome."""
        outcome = self.outcome
        return [(code, rows, outcome.take(rows)) for code, rows in outcome.batch_rows().items()]

    @cached_property
    def _batch_indicators(self) -> Floats:
        """A centred row for each batch but the largest. Cox has risk sets in their place."""
        members = sorted(self.data.outcome.batch_rows().values(), key=len)[:-1]
        if not has_intercept(self.data.outcome.loss):
            members = []
        indicators = np.zeros((len(members), len(self.data)))
        for indicator, rows in zip(indicators, members, strict=True):
            indicator[rows] = 1
        return indicators - indicators.mean(axis=1, keepdims=True)

    @cached_property
    def _covariates(self) -> _Covariates:
        raw, weights = self.data.covariates, self.data.outcome.weights
        center, centred, batch_centers = observed_means(raw, weights), np.empty(raw.shape), []
        for rows in self.data.outcome.batch_rows().values():
            means = means_and_sds(raw[:, rows])[0] if weights is None else center
            batch_centers.append(np.where(np.isnan(means), center, means))
            centred[:, rows] = filled(raw[:, rows], batch_centers[-1]) - batch_centers[-1][:, None]
        # Scaled by its SD, a rare category would all but escape the prior on its coefficient.
        low, high = np.fmin.reduce(raw, axis=1), np.fmax.reduce(raw, axis=1)
        two_valued = ((raw == low[:, None]) | (raw == high[:, None]) | np.isnan(raw)).all(axis=1)
        sd = np.sqrt(np.square(weighted_columns(centred, weights)).mean(axis=1))
        scale = np.where(
            sd > _ROUNDING * np.abs(center), np.where(two_valued, high - low, sd), np.inf
        )
        return _Covariates(centred / scale[:, None], center, scale, np.array(batch_centers))
