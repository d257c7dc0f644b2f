import numpy as np
import pytest

from farmpipe.methods.panel import forward_selection
from tests.simulate import KINDS, prepared, simulate, trained


def test_forward_selection_adds_the_gene_that_a_full_search_would():
    training = prepared("panel", simulate(p=40, covariates=1))
    genes, covariate = training.candidates, training.fixed / np.sqrt(80)
    target = np.random.default_rng(0).normal(size=40) @ genes

    def objective(chosen):
        design = np.vstack([covariate, genes[chosen]])
        gram = design @ design.T + np.diag([0] + [20] * len(chosen))
        return -design @ target @ np.linalg.solve(gram, design @ target)

    expected = []
    for _ in range(8):
        others = set(range(40)) - set(expected)
        expected.append(min(others, key=lambda gene: objective([*expected, gene])))
    assert forward_selection(genes, target, covariate, 20.0, 8).tolist() == expected


@pytest.mark.parametrize("kind", KINDS)
def test_panels_are_nested_and_need_only_their_own_genes(kind):
    result = trained("panel", simulate(kind, effect=2), panel={"size": 6})
    assert len(result.selected) == 6
    smaller = set()
    for limit, panel in result.by_size.items():
        assert smaller <= set(panel.selected) and len(panel.selected) <= limit
        np.testing.assert_array_equal(panel.model.genes, panel.selected)
        smaller = set(panel.selected)
