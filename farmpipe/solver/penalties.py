"""The penalties on gene coefficients, without Numba so that the report can quote them."""

from typing import Final, Literal, NamedTuple

PenaltyType = Literal[0, 1, 2, 3]
"""Kernels choose their penalty by a number, so that they compile once."""
LASSO: Final = 0
SCAD: Final = 1
MCP: Final = 2
SHARP_MCP: Final = 3

SCAD_A = 3.7
"""Fan and Li's value, and ncvreg's default."""
MCP_GAMMA = 3.0
"""ncvreg's default."""
SHARP_MCP_GAMMA = 2.0
"""The blend's. It leaves strong genes unshrunk sooner, and so takes fewer others. Set by trial."""
ELASTIC_NET_ALPHA = 0.5
"""Halfway between the lasso and ridge regression."""


class Penalty(NamedTuple):
    """A penalty, with how far and how exactly its path is followed."""

    type: PenaltyType
    """The elastic net is of the lasso's type, with an `l1_share` below 1."""
    l1_share: float
    """glmnet's α: a gene enters when its gradient reaches α λ. The rest of λ is a ridge."""
    lambda_min_ratio: float
    """The smallest λ of the default grid, as a share of the largest."""
    most_sweeps: int
    """At one λ. A convex fit always converges; SCAD and MCP may run off to infinity."""
    tolerance: float
    """Of the deviance without genes: the most that a last coordinate update may still gain."""


# The grids end where glmnet's and ncvreg's do for more genes than samples. The limits of sweeps and
# the tolerances were set by trial.
_LASSO = Penalty(
    type=LASSO, l1_share=1.0, lambda_min_ratio=0.01, most_sweeps=50_000, tolerance=5e-9
)
_SCAD = Penalty(type=SCAD, l1_share=1.0, lambda_min_ratio=0.05, most_sweeps=2000, tolerance=2e-8)

PENALTIES = {
    "lasso": _LASSO,
    "elastic_net": _LASSO._replace(l1_share=ELASTIC_NET_ALPHA),
    "scad": _SCAD,
    "mcp": _SCAD._replace(type=MCP),
}
