"""Which genes a panel may use, and whether their weights can sum to zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.gene_lists import GeneLists
from farmpipe.methods.panel.joint import JointImitation
from farmpipe.methods.training_set import TrainingSet

WELL_EXPRESSED_SHARE = 0.9
"""A panel's gene must be detected, or reach its cohort's floor, in this share of the samples."""
FEW_GENES = 100
"""More candidates always hold steady genes to balance with, unless input amount moves them all."""
_BALANCED = 0.9
"""Candidates balance each other if they keep this share of what they explain with free weights."""
_RUINED = 0.7
"""Weights that sum to zero are given up if they keep a smaller share than this."""
_LEADING_GENES = 3
"""Few enough that genes without signal cannot imitate a score by chance."""
_RUINED_EARLY = 0.5
"""The limit of `_RUINED` for so few genes, which further ones would partly make up for."""
_PLAIN_SIGNAL = 0.9
"""A blend that leaves a smaller share of the deviance unexplained has real leading genes."""

_NOT_ZERO = "The panel's weights do not sum to zero, so it needs normalised samples: "
ONE_GENE = _NOT_ZERO + "it has one gene."
NOTHING_TO_BALANCE = _NOT_ZERO + (
    "its genes move together, and it has no steady gene to balance them. Add a housekeeping gene "
    "to the matrix or to the candidates, or leave room for one in panel.size."
)
LOW_GENES = _NOT_ZERO + (
    "the genes that it needs are undetected or have few reads in many samples, where their ratios "
    "depend on depth or input amount."
)
FROM_OUTSIDE = (
    "The panel has one balancing gene from outside panel.candidates, since the candidates alone "
    "cannot have weights that sum to zero and still predict. To keep to the list, add a "
    "housekeeping gene to it, or set panel.sum_to_zero to false."
)


@dataclass(frozen=True)
class Choice:
    """The problem that a panel solves, and the rows of the standardised genes that it may take."""

    problem: JointImitation
    required: Sequence[Indices]
    """The panel takes one gene of each group."""
    allowed: Mask
    """It takes the rest from these."""
    reserves: Mask
    """The genes outside the candidates that could balance them."""
    balancing: int | None = None
    """The one of those that is required, if any."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, problem: JointImitation, genes: Indices, lists: GeneLists) -> "Choice":
        """Apply the lists to the `genes` that these training samples leave usable."""
        groups = (np.flatnonzero(np.isin(genes, rows)) for rows in lists.include)
        permitted = listed = ~np.isin(genes, [*lists.exclude, *lists.unnamed])
        if lists.candidates is not None:
            listed = permitted & np.isin(genes, lists.candidates)
        required = [group for group in groups if len(group)]
        reserves = permitted & ~listed & ~np.isin(genes, list(chain(*lists.include)))
        if lists.same_gene:
            first = {row: rows[0] for rows in lists.same_gene for row in rows}
            codes = np.array([first.get(row, row) for row in genes.tolist()])
            problem = replace(problem, same_gene=codes)
        return cls(problem, required, listed, reserves, notes=lists.notes)

    def order(self, most: int) -> Indices:
        """Return the genes in the order in which they join the panel."""
        return self.problem.forward_selection(self.allowed, most, self.required)

    def explained(self, most: int) -> float:
        """Return the share of the target that a panel of this size reproduces."""
        return self.problem.explained(self.order(most))

    def noted(self, note: str) -> "Choice":
        return replace(self, notes=(*self.notes, note))


def summing_to_zero(
    free: Choice, training: TrainingSet, unexplained: float, size: int, most: int
) -> Choice:
    """Return the choice whose weights sum to zero, or `free` with the reason why they cannot."""
    choice = _constrained(free, training)
    if (free.allowed != choice.allowed).any() and _needs_low_genes(free, choice, unexplained):
        return free.noted(LOW_GENES)
    if size == 1:
        return choice
    is_full = len(free.required) >= size
    judged = size if is_full else most
    if choice.reserves.any() and not is_full and _keeps(choice, free, judged) < _BALANCED:
        choice = _with_balancing_gene(choice, size)
    has_few = np.count_nonzero(free.allowed) < FEW_GENES
    if (is_full or has_few) and _keeps(choice, free, judged) < _RUINED:
        return free.noted(NOTHING_TO_BALANCE)
    return choice


def _constrained(free: Choice, training: TrainingSet) -> Choice:
    steady = _well_expressed(training)
    return replace(
        free,
        problem=free.problem.summing_to_zero(True),
        allowed=free.allowed & steady,
        reserves=free.reserves & steady,
    )


def _well_expressed(training: TrainingSet) -> Mask:
    """Mark the genes that follow a sample's offset, as low counts and undetected values do not."""
    data = training.data
    is_high: Mask = np.ones(len(data.expression), dtype=bool)
    if training.scaled.fills_low:
        is_high = np.isfinite(data.expression).mean(axis=1) >= WELL_EXPRESSED_SHARE
    for cohort, rows in data.outcome.cohort_rows().items():
        if cohort in data.floors:
            reached = data.expression >= data.floors[cohort]
            is_high &= reached[:, rows].mean(axis=1) >= WELL_EXPRESSED_SHARE
    return is_high[training.scaled.genes]


def _needs_low_genes(free: Choice, choice: Choice, unexplained: float) -> bool:
    """Return whether no gene is well expressed, or none stands in for one that is on or off."""
    if not (choice.allowed.any() or choice.required):
        return True
    leading, narrowed = len(free.required) + _LEADING_GENES, replace(free, allowed=choice.allowed)
    return unexplained < _PLAIN_SIGNAL and _keeps(narrowed, free, leading) < _RUINED_EARLY


def _keeps(choice: Choice, free: Choice, size: int) -> float:
    """Return what a panel reproduces, as a share of what the free one does."""
    order, whole = choice.order(size), free.explained(size)
    if not whole:
        return 1.0
    if choice.problem.sums_to_zero and len(order) == 1:
        return 0.0
    return choice.problem.explained(order) / whole


def _with_balancing_gene(choice: Choice, size: int) -> Choice:
    """Require the reserve that best lets the candidates keep the score of their free weights."""
    # A reserve's weight follows from the others', so a ridge on it would only distort those.
    unshrunk = choice.problem.without_ridge_on(choice.reserves)
    free = replace(choice, problem=unshrunk.summing_to_zero(False))
    chosen = free.order(size - 1)
    problem = free.problem.aimed_at(chosen).summing_to_zero(True)
    order = problem.forward_selection(choice.reserves, len(chosen) + 1, list(chosen[:, None]))
    if len(order) == len(chosen):
        return choice
    return replace(
        choice.noted(FROM_OUTSIDE),
        problem=unshrunk,
        required=[*(choice.required or [chosen[:1]]), order[-1:]],
        balancing=int(order[-1]),
    )
