"""The penalties on gene coefficients, and the coordinate update of each."""

from typing import NamedTuple

from farmpipe.kernel import helper

LASSO, SCAD, MCP = range(3)
SCAD_A = 3.7
MCP_GAMMA = 3.0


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
    "elastic_net": Penalty(LASSO, 0.5, 0.01, 50_000, 5e-9),
    "scad": Penalty(SCAD, 1.0, 0.05, 2000, 2e-8),
    "mcp": Penalty(MCP, 1.0, 0.05, 2000, 2e-8),
}


@helper
def threshold(shape: int, z: float, level: float) -> float:
    """The t that minimises (t − z)²/2 + pen(|t|), for a penalty whose slope at 0 is `level`."""
    size = abs(z)
    shrunk = max(size - level, 0.0)
    if shape == MCP:
        shrunk = min(shrunk / (1.0 - 1.0 / MCP_GAMMA), size)
    elif shape == SCAD and size > 2.0 * level:
        shrunk = min(((SCAD_A - 1.0) * size - SCAD_A * level) / (SCAD_A - 2.0), size)
    return shrunk if z > 0 else -shrunk
