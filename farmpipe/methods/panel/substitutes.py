"""The genes that could take a panel gene's place, should its assay fail."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.methods.panel.choice import Choice

SHORTLIST = 6
"""Twice as many as are published, since their costs are known only once they are fitted."""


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
