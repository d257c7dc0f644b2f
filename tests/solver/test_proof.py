"""The proof of optimality against every gene's gradient at every step."""

import numpy as np
import pytest

from farmpipe.solver.moments import Genes
from farmpipe.solver.proof import Gradients, outside_gradients, plan_route


def walk(seed, roughness):
    """Genes of SD 1, and a random walk of dual points along which a few of them pass 1."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(300, 12))
    values = (values / np.sqrt(np.square(values).mean(axis=1, keepdims=True))).astype(np.float32)
    moves = rng.normal(size=12) / 20 + roughness * rng.normal(size=(9, 12))
    points = (rng.normal(size=12) + moves.cumsum(axis=0)) / 12
    return values, points.astype(np.float32)


@pytest.mark.parametrize("roughness", [0.02, 0.2, 0.6])
def test_the_first_step_at_which_an_outside_gene_would_enter_is_found(roughness):
    between_checkpoints = 0
    for seed in range(40):
        values, points = walk(seed, roughness)
        gradients = points @ values.T
        # The genes that pass 1 early are in the working set, so that the others do so later.
        members = np.flatnonzero((np.abs(gradients[: 1 + seed % 9]) > 1).any(axis=0))
        route = plan_route(points[0], points[1:], np.full(12, 12.0))
        genes = Genes(values, np.zeros(300, np.float32), np.ones(300, np.float32))
        known = Gradients(gradients[0], gradients[1:][route.is_checkpoint])
        proven, suspects, sizes = outside_gradients(genes, members, route, known)

        enters = np.abs(gradients[1:]) > 1 + 1e-5
        enters[:, members] = False
        assert proven == np.append(enters.any(axis=1), True).argmax()
        np.testing.assert_array_equal(suspects[sizes > 1 + 1e-5], enters.any(axis=0).nonzero()[0])
        between_checkpoints += proven < 8 and not route.is_checkpoint[proven]
    assert between_checkpoints


def test_a_straight_route_needs_one_checkpoint_and_a_corner_another():
    straight = np.outer(np.arange(9), [1, 0]).astype(np.float32)
    bent = straight + np.outer(np.maximum(np.arange(9) - 3, 0), [0, 1]).astype(np.float32)
    for points, expected in (straight, [7]), (bent, [2, 7]):
        route = plan_route(points[0], points[1:], np.ones(2))
        assert route.is_checkpoint.nonzero()[0].tolist() == expected
