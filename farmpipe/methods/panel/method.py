"""Panel: a few genes that reproduce the blend's score, and need no other gene.

The blend's fitted values carry far less noise than the outcome, so selecting against them finds
better genes than selecting against the outcome does (preconditioning; Paul et al. 2008). Genes
are added one at a time, so each panel holds all the smaller ones. Weights that sum to zero make
the score a product of ratios between the panel's own genes (Altenbuchinger et al. 2017).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import orth

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.fits.result import Result
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.rows import weighted_columns
from farmpipe.methods.blend import Blended, blend_without_genes, fit_blend, reliability
from farmpipe.methods.each_class import as_one, is_learnable
from farmpipe.methods.panel.choice import ONE_GENE, Choice, summing_to_zero
from farmpipe.methods.panel.imitation import NEGLIGIBLE, Imitation
from farmpipe.methods.panel.joint import JointImitation
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import Folds

SIZES = (1, 2, 3, 5, 8, 12, 17, 25, 35, 50)
"""The panels that every split scores, to show what further genes would buy."""
PRIOR_SAMPLES = 150
"""The ridge counts for at most this many samples, so that more data outweigh it. Set by trial."""
NOISE = 4.0
"""The variance of measurement, in median variances. It is above the blend's, since a few genes
cannot average noise away. Values from 2 to 8 do alike."""
LEADING_SHARE = 0.1
"""A gene that carries this share of the blend's variance is pulled to half its weight there."""
_COSTLY = 0.8
"""Weights that sum to zero get a note if they keep less of what free ones would explain."""
_EQUAL_SDS = 0.01
"""Genes whose SDs all agree within this share were scaled to be so."""

STANDARDISED = (
    "All genes have the same SD, so the matrix seems to hold z-scores. Weights that sum to zero on "
    "those do not cancel the input amount of an assay. For that, train on log expression."
)

SHORTLIST = 6
"""So many substitutes are fitted for each gene. The half that cost least are published."""


def panel(
    training: TrainingSet,
    draw_folds: Callable[[TrainingSet], Folds],
    size: int,
    first: int,
    sum_to_zero: bool,
    lists: GeneLists,
) -> Result:
    """Select at most `size` genes. Panels of `first` genes and of each of `SIZES` come with it."""
    targets, sizes = training.by_target(), sorted({*SIZES, size, first})
    blends = [
        fit_blend(target, draw_folds(target))
        if is_learnable(target, training)
        else blend_without_genes(target)
        for target in targets
    ]
    problem = JointImitation(list(map(_imitation, targets, blends)))
    choice = free = Choice.of(problem, training.scaled.genes, lists)
    if sum_to_zero:
        unexplained = min(blended.unexplained for blended in blends)
        choice = summing_to_zero(free, training, unexplained, size, sizes[-1])
    order, parts = (
        choice.order(sizes[-1]),
        list(zip(targets, blends, choice.problem.parts, strict=True)),
    )
    by_size = {
        limit: as_one(training, [_frozen(*part, order[:limit]) for part in parts])
        for limit in sizes
    }
    result = by_size[size]
    notes = [*result.notes, *choice.notes]
    if choice.problem.sums_to_zero and training.split is None and len(result.selected):
        notes += _doubts(choice, free, order[:size])

    def tables() -> dict[str, Columns]:
        chosen = order[:size] if len(result.selected) else order[:0]
        spares = substitutes(choice, chosen, training.scaled.genes)
        return result.tables() | {"substitutes": spares}

    if len(targets) == 1:
        folds = draw_folds(training)
        fold_score = partial(_fold_score, training, blends[0], choice, size, folds)
        result = training.with_folds(result, folds, fold_score)
    return replace(result, by_size=by_size, tables=tables, notes=tuple(notes))


def _imitation(training: TrainingSet, blended: Blended) -> Imitation:
    """Set up the problem of reproducing the blend's gene score, with free weights."""
    weights = training.data.outcome.weights
    genes = training.once("weighted", lambda: weighted_columns(training.candidates, weights))
    fixed = weighted_columns(training.fixed, weights)
    target, prior = _aim(blended, genes, fixed)
    # The less the blend predicts, the more the panel gains by averaging over alike genes.
    ridge = max(blended.unexplained, NEGLIGIBLE) * min(len(target), PRIOR_SAMPLES)
    # That is for a gene as reliable as those which the blend rests on.
    reliable, carried = reliability(training, NOISE), np.abs(blended.fit.weights)
    typical = np.average(reliable, weights=carried if carried.any() else None)
    covariates = orth(fixed.T).T if len(fixed) else fixed
    ridges = ridge * typical / reliable
    return Imitation(genes, target, covariates, ridges, prior, training.scaled.scale)


def _aim(blended: Blended, genes: Floats, fixed: Floats) -> tuple[Floats, Floats]:
    """Return the score to reproduce, and the coefficients that the ridge pulls the genes to."""
    fit = blended.fit
    target = (fit.weights.astype(np.float32) @ genes).astype(np.float64)
    if target.var() < NEGLIGIBLE * (fit.fixed @ fixed).var():
        target[:] = 0
    # Pulled towards 0, a gene that the blend leans on would lose its weight to chance look-alikes.
    # Those of FarmSelect would give theirs up to imitate the factors, so they keep all of it.
    rest = fit.weights - blended.beside_factors
    shares = np.square(rest) / (target.var() or np.inf)
    return target, blended.beside_factors + rest * shares / (shares + LEADING_SHARE)


def _coefficients(
    training: TrainingSet, blended: Blended, problem: Imitation, chosen: Indices
) -> tuple[float, Floats, Indices, Floats]:
    """Return the arguments of `result`. The fixed columns take what they can of what is left."""
    coefficients = problem.coefficients(chosen)
    left = problem.target - coefficients @ problem.genes[chosen]
    columns = weighted_columns(training.fixed, training.data.outcome.weights)
    fixed = blended.fit.fixed + np.linalg.lstsq(columns.T, left)[0]
    return blended.fit.intercept, fixed, chosen, coefficients


def _frozen(training: TrainingSet, blended: Blended, problem: Imitation, chosen: Indices) -> Result:
    result = training.result(*_coefficients(training, blended, problem, chosen))
    sums_to_zero = problem.sums_to_zero and len(result.selected) > 1
    model = replace(result.model, sums_to_zero=sums_to_zero)
    return replace(result, model=model, tables=blended.tables)


def _fold_score(
    training: TrainingSet, blended: Blended, choice: Choice, size: int, folds: Folds, fold: int
) -> Floats:
    """Choose a panel that imitates a fold's blend on that fold's samples, and score all samples."""
    (whole,), of_fold = choice.problem.parts, blended.in_fold(fold)
    fixed = weighted_columns(training.fixed, training.data.outcome.weights)
    target, prior = _aim(of_fold, whole.genes, fixed)
    # A covariate of its own takes a sample out of a least-squares fit.
    held_out = np.flatnonzero(folds.held_out[fold])[:, None] == np.arange(len(target))
    covariates = orth(np.vstack([fixed, held_out]).T).T
    problem = replace(whole, target=target, prior=prior, covariates=covariates)
    chosen = replace(choice, problem=replace(choice.problem, parts=[problem])).order(size)
    return training.score(*_coefficients(training, of_fold, problem, chosen))


def _doubts(choice: Choice, free: Choice, chosen: Indices) -> list[str]:
    """Return what a reader should know of a panel whose weights were to sum to zero."""
    if len(chosen) == 1:
        return [ONE_GENE]
    doubts, sds = [], choice.problem.sds
    if np.ptp(sds) < _EQUAL_SDS * sds.mean():
        doubts.append(STANDARDISED)
    explained, with_free = choice.problem.explained(chosen), free.explained(len(chosen))
    if explained < _COSTLY * with_free:
        doubts.append(
            f"With weights that sum to zero the panel reproduces {explained:.0%} of the blend's "
            f"score, and with free ones it would reproduce {with_free:.0%}. Raise panel.size to "
            "make room for balancing genes, or set panel.sum_to_zero to false."
        )
    return doubts


def substitutes(choice: Choice, chosen: Indices, rows: Indices) -> Columns:
    """Tabulate the genes that best restore the panel's score without each of the `chosen`.

    Each such panel is fitted anew. Its cost is the share of what the panel explains of the blend
    that it loses. `rows` are the genes' rows in the expression matrix.
    """
    problem = choice.problem
    score, explained = problem.score(chosen), problem.explained(chosen)
    gains = problem.aimed_at(chosen).replacement_gains(chosen)
    in_panel = np.zeros(len(rows), dtype=bool)
    for gene in chosen:
        in_panel[problem.rows_of_gene(gene)] = True
    records = []
    for place, gene in enumerate(chosen):
        allowed = choice.allowed | choice.reserves if gene == choice.balancing else choice.allowed
        is_open = allowed & ~in_panel
        others = np.delete(chosen, place)
        without = 1 - problem.explained(others) / explained
        for _ in range(SHORTLIST):
            if not is_open.any():
                break
            option = int(np.where(is_open, gains[place], -np.inf).argmax())
            is_open[problem.rows_of_gene(option)] = False
            changed = np.append(others, option)
            correlation = _cosine(problem.genes[gene], problem.genes[option])
            agreement = _cosine(score, problem.score(changed))
            cost = 1 - problem.explained(changed) / explained
            records.append((rows[gene], rows[option], correlation, agreement, cost, without))
    table = np.array(records).reshape(-1, 6).T
    return {
        "gene": table[0].astype(np.int64),
        "substitute": table[1].astype(np.int64),
        "correlation": table[2],
        "agreement": table[3],
        "cost": table[4],
        "cost_without": table[5],
    }


def _cosine(first: Floats, second: Floats) -> float:
    """Return the correlation of two centred vectors, or 0 if one is constant."""
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1.0))
