"""The penalties on gene coefficients, without Numba so that the report can quote them."""

from typing import NamedTuple

LASSO, SCAD, MCP = range(3)
SCAD_A = 3.7
MCP_GAMMA = 3.0
ELASTIC_NET_ALPHA = 0.5


class Penalty(NamedTuple):
    shape: int
    l1_share: float
    """glmnet's α: a gene enters when its gradient reaches α λ. The rest of λ is a ridge."""
    depth: float
    """The smallest λ of the default grid, as a share of the largest."""
    most_sweeps: int
    """At one λ. A convex fit always converges; SCAD and MCP may run off to infinity."""
    tolerance: float
    """Of the deviance without genes: the most that a last coordinate update may still gain."""


PENALTIES = {
    "lasso": Penalty(LASSO, 1.0, 0.01, 50_000, 5e-9),
    "elastic_net": Penalty(LASSO, ELASTIC_NET_ALPHA, 0.01, 50_000, 5e-9),
    "scad": Penalty(SCAD, 1.0, 0.05, 2000, 2e-8),
    "mcp": Penalty(MCP, 1.0, 0.05, 2000, 2e-8),
}
