"""How a clinical column enters the models."""

from typing import Literal, Self

from pydantic import model_validator

from farmpipe.config.section import Section
from farmpipe.config.values import Text


class CovariateSettings(Section):
    column: Text
    """The clinical column."""
    type: Literal["numeric", "categorical"] | None = None
    """Default: numeric if most cells are numbers and `reference` is not set, else categorical."""
    reference: Text | None = None
    """The level that the others are compared with. Default: the first, with 2 sorted before 10."""
    transform: Literal["none", "log", "log1p"] = "none"
    """What the models take of a skewed number: its natural log, or that of 1 plus it."""

    @model_validator(mode="after")
    def _only_numbers_are_transformed(self) -> Self:
        if self.transform != "none" and (self.type == "categorical" or self.reference):
            raise ValueError(f"{self.column} is categorical, and only a number has a transform")
        return self
