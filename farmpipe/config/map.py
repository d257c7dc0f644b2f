"""Settings of MAP selection."""

from typing import Annotated, Literal

from pydantic import Field

from farmpipe.config.section import Section

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class MapSettings(Section):
    prior: Literal["geometric", "binomial", "aic", "bic", "ric"] = "geometric"
    """The prior on the number of genes. `aic` and `bic` overfit when genes outnumber samples."""
    search: Literal["stepwise", "ssvs"] = "stepwise"
    """`stepwise` climbs to a locally best model; `ssvs` also samples models, which is slower."""
    q: Literal["em"] | Annotated[float, Field(gt=0, le=0.5)] = 0.5
    """Geometric prior: the odds of one more gene, at most 0.5, or `em` to estimate them."""
    xi: Literal["em"] | Annotated[float, Field(gt=0, lt=1)] = "em"
    """Binomial prior: the probability that a gene is in the model, or `em` to estimate it."""
    g: Literal["auto", "empirical", "hyper"] | Positive = "auto"
    """The scale of the g-prior. `auto` is `empirical`, or the number of samples with SSVS or EM.
    `aic`, `bic` and `ric` do not use it."""
    variance: Positive | None = None
    """Continuous outcomes: the variance of the noise, where it is known."""
    steps: Annotated[int, Field(ge=100, le=10_000_000)] = 2000
    """SSVS: each chain's steps in a round. Up to four rounds are run, until the chains agree."""
