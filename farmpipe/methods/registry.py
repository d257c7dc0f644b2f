"""The list of methods, and what each one reads.

The workflow imports this file to plan its jobs, so it uses the standard library alone.
"""

from typing import NamedTuple


class Method(NamedTuple):
    label: str
    """The name in the report."""
    function: str
    """`module:function` in `farmpipe.methods`, from a `TrainingSet` to a `Result`."""
    settings: tuple[str, ...] = ()
    """The config keys that it reads, dotted. In the workflow it can see no others."""
    uses_factors: bool = False
    """Whether it reads the factor stage, and so depends on `factors`."""
    uses_genes: bool = True
    """Whether it reads expression at all."""
    is_assay: bool = False
    """Whether its model is also written as a table, for scoring by hand."""


_PATH = ("tuning", "evaluation.first", "seed")

SELECTORS = {
    "farmselect": Method("FarmSelect", "penalised:farmselect", ("farmselect", *_PATH), True),
    "map": Method("MAP", "map.method:map_selection", ("map", "seed"), True),
    "lasso": Method("Lasso", "penalised:lasso", _PATH),
    "scad": Method("SCAD", "penalised:scad", _PATH),
    "mcp": Method("MCP", "penalised:mcp", _PATH),
    "elastic_net": Method("Elastic net", "penalised:elastic_net", _PATH),
    "blend": Method("Blend", "blend:blend", ("tuning", "seed")),
    "panel": Method("Panel", "panel:panel", ("panel", *_PATH), is_assay=True),
}
REFERENCES = {
    "baseline": Method("Baseline", "baselines:baseline", uses_genes=False),
    "clinical": Method("Clinical", "baselines:without_selection", uses_genes=False),
    "factors_only": Method("Factors only", "baselines:without_selection", uses_factors=True),
}
METHODS = SELECTORS | REFERENCES
CHOICES = tuple(SELECTORS)


def reference_rows(has_covariates: bool) -> list[str]:
    """The rows without selected genes that every comparison includes."""
    return [name for name in REFERENCES if has_covariates or name != "clinical"]
