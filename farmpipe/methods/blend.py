"""Blend: ridge on the principal components with lasso genes, a marginal score, and FarmSelect.

FarmSelect keeps a few factors unpenalised and drops the rest. Blend softens that cut-off: every
leading component enters, under the penalty that ridge regression on the genes would give it.
A gene that hardly varies is mostly noise of measurement, so less is expected of it. Where a few
genes act beside strong factors, FarmSelect predicts plainly better, and then takes the weight.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.fits.factors import Factors
from farmpipe.core.fits.result import Result
from farmpipe.methods.marginal import fit_marginal, held_out_loss
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.factors import principal_components
from farmpipe.solver.cross_validation import Search, cross_validate, with_moments
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import has_intercept, is_least_squares
from farmpipe.solver.penalties import PENALTIES, SHARP_MCP
from farmpipe.solver.working_set import Design, Solution

COMPONENTS = 80
"""How many principal components stand in for the genes under the ridge. Set by trial."""
SIGNAL_TO_NOISE = (0.2, 1.0, 5.0)
"""What each ridge expects: the variance of the dense signal over that of one sample's noise.

They were set by trial.
"""
NOISE = 1.0
"""The variance of measurement, in median variances: most genes of a matrix show little else."""
TEMPERATURE = 8.0
"""A fit that is worse by this much held-out deviance counts 1/e as much. Set by trial."""
MARGINAL_TEMPERATURE = 32.0
"""The temperature between the marginal score and the rest is higher, as they err differently."""
FACTORS, RANK_PER_FACTOR = 10, 10
"""The blend's FarmSelect has so many factors, if samples and genes allow. Under their ridge, too
many cost less than too few. The config's `factors` and `farmselect` have no say in it."""
CHANCE_GAIN, CHANCE_SAMPLES = 10.0, 100
"""FarmSelect counts only if its genes lower the held-out deviance by more than chance does: this
gain, or twice that with so few samples. Every fold picks the same lucky genes. Set by trial."""
HEAD_START = 3.0
"""FarmSelect's deviance is lowered by this, as its rival is flattered by being the best of five."""
FARMSELECT_TEMPERATURE = 2.0
"""The temperature between FarmSelect and the rest is low, as an average would dilute its genes."""
_LEAST_WEIGHT = 0.01
"""A fit with a smaller share of the best one's weight is left out, and so are its genes."""
# An average of scores needs fewer digits, and fewer values of λ, than a reported coefficient does.
_LASSO, _SEARCH = PENALTIES["lasso"]._replace(tolerance=1e-5), Search(50, patience=5)
_MCP, _MCP_SEARCH = PENALTIES["mcp"]._replace(type=SHARP_MCP, tolerance=1e-6), Search(patience=10)
_MARGINAL = "Marginal"


class DenseFit(NamedTuple):
    intercept: float
    fixed: Floats
    weights: Floats
    """(p,) on the standardised genes: through the components and tests, plus `sparse`."""
    sparse: Floats
    """(p,) the selected genes' own coefficients."""

    def score(self, training: TrainingSet) -> Floats:
        of_genes = self.weights.astype(np.float32) @ training.candidates
        return self.intercept + self.fixed @ training.fixed + of_genes


FitIn = Callable[[int | None], DenseFit]
"""Gives a fit as a fold made it, or for None as all samples did."""


class Blended(NamedTuple):
    fit: DenseFit
    unexplained: float
    """The best fit's held-out deviance as a share of the deviance without genes, at most 1."""
    tables: Callable[[], dict[str, Columns]]
    beside_factors: Floats
    """(p,) the part of `fit.sparse` that is FarmSelect's."""
    in_fold: Callable[[int], "Blended"]
    """Gives the average of a fold's fits, with the same penalties and weights."""


class _Part(NamedTuple):
    """One of the fits that are averaged, with its row of the table."""

    name: str
    fit_in: FitIn
    loss: float
    components: float = 0.0


def blend(training: TrainingSet, folds: Folds) -> Result:
    """Fit the blend. Its selected genes are those that a penalty adds to the components."""
    blended = fit_blend(training, folds)
    fit, selected = blended.fit, np.flatnonzero(blended.fit.sparse)
    result = replace(
        training.result(fit.intercept, fit.fixed, np.arange(len(fit.weights)), fit.weights),
        selected=training.scaled.genes[selected],
        coefficients=fit.weights[selected],
        tables=blended.tables,
    )
    return training.with_folds(result, folds, lambda k: blended.in_fold(k).fit.score(training))


def reliability(training: TrainingSet, noise: float) -> Floats:
    """Return each gene's variance over itself plus `noise` times the median variance.

    On a log scale, the noise of measurement is much the same for all genes.
    """
    variances = np.square(training.scaled.scale)
    return variances / (variances + noise * np.median(variances))


def fit_blend(training: TrainingSet, folds: Folds) -> Blended:
    """Average the lasso, the ridges, the marginal score and FarmSelect, and tabulate them."""
    emphasis = np.sqrt(reliability(training, NOISE))
    curvature = training.null_derivatives[1].mean()
    components = training.once("components", lambda: _components(training, emphasis))
    adjusted, gain = _farmselect(training, folds, components, emphasis, curvature)
    design = with_moments(training.design, training.weights, folds)
    parts = [
        # This one treats all genes alike, in case the signal is in one that varies little.
        _Part("Lasso", *_tuned(design, training.weights, folds)),
        *_ridges(training, design, folds, components, emphasis, curvature),
        _marginal(training, folds, emphasis),
        adjusted,
    ]
    n, loss = len(training.data), np.array([part.loss for part in parts])
    *lassos, marginal, farmselect = _deviance(training, loss)
    weight = _shares(np.array(lassos), TEMPERATURE)
    weight = _joined(weight, min(lassos), marginal, MARGINAL_TEMPERATURE)
    beats_chance = gain > CHANCE_GAIN * (1 + CHANCE_SAMPLES / n)
    farmselect = farmselect - HEAD_START if beats_chance else np.inf
    weight = _joined(weight, min(*lassos, marginal), farmselect, FARMSELECT_TEMPERATURE)
    unexplained = min(n * loss[weight > 0].min() / (_null_deviance(training, folds) or 1.0), 1.0)

    return _averaged(parts, weight, unexplained, None)


def _averaged(parts: list[_Part], weight: Floats, unexplained: float, fold: int | None) -> Blended:
    fits = [parts[used].fit_in(fold) for used in np.flatnonzero(weight)]
    return Blended(
        _average(fits, weight[weight > 0]),
        unexplained,
        tables=partial(_tables, parts, weight),
        beside_factors=weight[-1] * fits[-1].sparse,
        in_fold=partial(_averaged, parts, weight, unexplained),
    )


def _tables(parts: list[_Part], weight: Floats) -> dict[str, Columns]:
    table = {
        "fit": [part.name for part in parts],
        "components": [part.components for part in parts],
        "genes": [_genes_in(part) for part in parts],
        "loss": np.array([part.loss for part in parts]),
        "weight": weight,
    }
    return {"blend": table}


def blend_without_genes(training: TrainingSet) -> Blended:
    """Return the fit of the fixed columns alone, as a blend."""
    null, nothing = training.null, np.zeros(len(training.candidates))
    fit = DenseFit(null.intercept, null.coefficients, nothing, nothing)
    return Blended(fit, 1.0, dict, nothing, lambda _: blend_without_genes(training))


def _genes_in(part: _Part) -> int:
    """Count a part's selected genes. The marginal score has an effective number of them."""
    fit = part.fit_in(None)
    if part.name != _MARGINAL:
        return int(np.count_nonzero(fit.sparse))
    return round(np.abs(fit.weights).sum() ** 2 / (fit.weights @ fit.weights or 1.0))


def _null_deviance(training: TrainingSet, folds: Folds) -> float:
    """Return the deviance without genes, on the scale of the folds' held-out deviance.

    For Cox, a held-out sample also enlarges the others' risk sets. That adds up to a tenth, which
    would hide all that the genes of most cohorts explain.
    """
    if has_intercept(training.response.loss):
        return training.null.deviance
    scores = np.tile(training.null.score, (len(folds.train), 1))
    return len(training.data) * held_out_loss(training, scores, folds.train * training.weights)


def _deviance(training: TrainingSet, loss: Floats) -> Floats:
    """Return mean held-out losses as −2 log likelihoods of all samples, up to a constant."""
    if is_least_squares(training.response.loss):
        loss = np.log(np.maximum(loss, np.finfo(float).tiny))
    return len(training.data) * loss


def _joined(weight: Floats, best: float, deviance: float, temperature: float) -> Floats:
    """Return the weights with that of one more fit, which is judged against the `best` of them."""
    others, added = _shares(np.array([best, deviance]), temperature)
    return np.append(others * weight, added)


def _shares(deviance: Floats, temperature: float) -> Floats:
    weight = np.exp((deviance.min() - deviance) / temperature)
    weight[weight < _LEAST_WEIGHT] = 0
    return weight / weight.sum()


def _ridges(
    training: TrainingSet,
    plain: Design,
    folds: Folds,
    components: Factors,
    emphasis: Floats,
    curvature: float,
) -> Iterator[_Part]:
    """Cross-validate the lasso beside the components, for each strength of their ridge."""
    for signal_to_noise in SIGNAL_TO_NOISE:
        design, effective = _with_ridge(plain, components, emphasis, signal_to_noise, curvature)
        fit_in, loss = _tuned(design._replace(emphasis=emphasis), training.weights, folds)
        yield _Part("Ridge", _on_genes(fit_in, components, emphasis), loss, effective)


def _on_genes(fit_in: FitIn, components: Factors, emphasis: Floats) -> FitIn:
    """Turn the last fixed coefficients, which are those of the components, into genes' weights."""

    def on_genes(fold: int | None) -> DenseFit:
        fit = fit_in(fold)
        fixed, on_components = np.split(fit.fixed, [len(fit.fixed) - len(components.scores)])
        dense = emphasis * components.gene_weights(on_components)
        return fit._replace(fixed=fixed, weights=dense + fit.sparse)

    return on_genes


def _farmselect(
    training: TrainingSet, folds: Folds, components: Factors, emphasis: Floats, curvature: float
) -> tuple[_Part, float]:
    """Cross-validate MCP on what the leading components leave of the genes, beside their ridge.

    The factors f come from the emphasised genes, and leave z − Bf of the genes z themselves.
    Return the fit, and how far its genes lower the held-out deviance.
    """
    q, count = len(training.fixed), min(FACTORS, min(training.candidates.shape) // RANK_PER_FACTOR)
    leading = components._replace(
        scores=components.scores[:count], loadings=components.loadings[:, :count]
    )
    factors = leading._replace(loadings=leading.loadings / emphasis[:, None])
    design, effective = _with_ridge(
        training.design, leading, emphasis, SIGNAL_TO_NOISE[0], curvature
    )
    design = design._replace(genes=factors.remove_from(training.candidates))
    tuned = cross_validate(design, training.weights, folds, _MCP, _MCP_SEARCH)
    # A path of MCP jumps from one set of genes to another, so its best steps are averaged.
    deviance = _deviance(training, tuned.loss)
    shares = _shares(deviance, TEMPERATURE)
    steps = np.flatnonzero(shares).tolist()

    def beside_factors(fold: int | None) -> DenseFit:
        fits = [_as_dense(tuned.solution(step, fold), len(emphasis)) for step in steps]
        fit = _average(fits, shares[steps])
        return fit._replace(fixed=fit.fixed - np.append(np.zeros(q), fit.sparse @ factors.loadings))

    fit_in = _on_genes(beside_factors, leading, emphasis)
    part = _Part("FarmSelect", fit_in, tuned.loss[tuned.best], effective)
    return part, deviance[0] - deviance[tuned.best]


def _with_ridge(
    plain: Design,
    components: Factors,
    emphasis: Floats,
    signal_to_noise: float,
    curvature: float,
) -> tuple[Design, float]:
    """Return the design with the components under a ridge, and their effective number."""
    n = components.scores.shape[1]
    # A component's share of the variance is also its share of the expected signal.
    share = components.eigenvalues[: len(components.scores)] / (n * emphasis @ emphasis)
    prior_variance = signal_to_noise * share / curvature
    design = plain._replace(
        fixed=np.vstack([plain.fixed, components.scores]),
        ridge=np.append(np.full(len(plain.fixed), plain.ridge), 1 / prior_variance),
    )
    information = n * curvature * prior_variance
    return design, (information / (1 + information)).sum()


def _components(training: TrainingSet, emphasis: Floats) -> Factors:
    emphasised = training.candidates * emphasis.astype(np.float32)[:, None]
    return principal_components(emphasised, COMPONENTS, training.data.outcome.weights)


def _marginal(training: TrainingSet, folds: Folds, emphasis: Floats) -> _Part:
    fits = fit_marginal(training, folds, emphasis)

    def fit_in(fold: int | None) -> DenseFit:
        row = 0 if fold is None else 1 + fold
        return DenseFit(
            fits.intercepts[row], fits.fixed, fits.weights[row], np.zeros(len(emphasis))
        )

    return _Part(_MARGINAL, fit_in, fits.loss)


def _tuned(design: Design, weights: Floats, folds: Folds) -> tuple[FitIn, float]:
    """Return the lasso fit with the least held-out loss, and that loss."""
    tuned = cross_validate(design, weights, folds, _LASSO, _SEARCH)

    def fit_in(fold: int | None) -> DenseFit:
        return _as_dense(tuned.solution(tuned.best, fold), len(design.genes))

    return fit_in, tuned.loss[tuned.best]


def _as_dense(solution: Solution, p: int) -> DenseFit:
    sparse = np.zeros(p)
    sparse[solution.genes] = solution.coefficients
    return DenseFit(solution.intercept, solution.fixed, sparse, sparse)


def _average(fits: list[DenseFit], weight: Floats) -> DenseFit:
    return DenseFit(*(weight @ np.array(field) for field in zip(*fits, strict=True)))
