"""What can act on an outcome and be mistaken for single genes: many weak genes, or a hidden cause.

Many genes with small normal effects add up to a random score whose covariance is the genes' kernel.
That is the background. A cause that moves too few genes to shape the kernel, such as the share of
a rare cell type, is measured by the module of those genes, better than by any one of them.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.methods.map.space import ModelSpace

_MOST_COMPONENTS = 32
"""So many components stand for the kernel. Each is a column in every fit, and later ones differ
little from the noise."""
_RANK_PER_COMPONENT = 3
"""A small cohort keeps two thirds of its dimensions, from which the noise is estimated."""
_ITERATIONS = 2
"""Power iterations on a subspace of twice that size spare a large cohort the n × n kernel."""
_ROUNDING = 1e-6
"""A component with a smaller share of the variance is lost in float32 rounding."""
_CHANCE_DEVIATE = 4.0
"""A module's genes are correlated with it by so many standard errors, which chance seldom gives."""
_LEAST_CORRELATION = 0.3
"""They must also be correlated this much, as in a large cohort nearly all genes pass that test."""
_FEWEST_MEMBERS = 5
"""The score of fewer genes is too like each of them to be told from a gene that acts."""
_MOST_MEMBERS = 50
"""More would hardly make the score more exact."""
_REFINEMENTS = 4
"""So many rounds move a score from its first gene to the centre of the module. Set by trial."""


class Background(NamedTuple):
    """The leading principal components of the genes."""

    scores: Floats
    """(r, n) with variance 1."""
    shares: Floats
    """(r,) of the genes' variance, less the mean share of the later components. The part of the
    kernel that all components have alike cannot be told from noise."""


def background_of(genes: Floats) -> Background:
    """Approximate the kernel of (p, n) centred genes, as probabilistic PCA does."""
    p, n = genes.shape
    rank = min(p, n - 1)
    count = min(_MOST_COMPONENTS, rank // _RANK_PER_COMPONENT)
    basis = genes[np.linspace(0, p - 1, 2 * count, dtype=int)].T
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(genes.T @ (genes @ basis))[0]
    loadings = (genes @ basis).astype(np.float64)
    squares, rotation = np.linalg.eigh(loadings.T @ loadings)
    total = np.einsum("gi,gi->g", genes, genes).sum(dtype=np.float64)
    shares, scores = squares[count:] / (total or 1.0), np.sqrt(n) * (basis @ rotation[:, count:]).T
    shares -= max(1 - shares.sum(), 0.0) / (rank - count)
    return Background(scores[shares > _ROUNDING], shares[shares > _ROUNDING])


def modules_around(space: ModelSpace, leads: Indices) -> Floats:
    """Return the (m, n) scores of the modules that these genes lead to, once for each module.

    A score is the sum of the genes that are most correlated with it, weighted by r |r|.
    """
    genes, scale = space.candidates, space.scale.astype(space.candidates.dtype)
    least = max(_CHANCE_DEVIATE / np.sqrt(space.effective_samples), _LEAST_CORRELATION)
    scores, count = genes[leads], min(_MOST_MEMBERS, len(genes))
    for _ in range(_REFINEMENTS):
        lengths = np.linalg.norm(scores, axis=1, keepdims=True) * space.n_samples**0.5
        correlations = scores @ genes.T * scale / np.where(lengths > 0, lengths, np.inf)
        members = np.argpartition(-np.abs(correlations), count - 1, axis=1)[:, :count]
        weights = np.take_along_axis(correlations, members, axis=1)
        weights *= np.abs(weights) * (np.abs(weights) >= least)
        scores = ((weights * scale[members])[:, None] @ genes[members])[:, 0]
    kept, is_covered = [], np.zeros(len(genes), dtype=bool)
    for row, lead in enumerate(leads):
        if not is_covered[lead] and np.count_nonzero(weights[row]) >= _FEWEST_MEMBERS:
            kept.append(row)
            is_covered[members[row, weights[row] != 0]] = True
    return scores[kept]
