"""Settings of MAP selection."""

from typing import Literal

from farmpipe.config.section import Section


class MapSettings(Section):
    prior: Literal["geometric", "binomial", "aic", "bic", "ric"] = "geometric"
    """The prior on the number of genes."""
    search: Literal["stepwise", "ssvs"] = "stepwise"
    """How models are searched."""
