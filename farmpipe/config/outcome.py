"""Settings that say what is predicted, and where a cohort records it."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from farmpipe.config.section import Section
from farmpipe.config.values import Labels, Text, as_list
from farmpipe.core.choices import TimeUnit


class DateSettings(Section):
    model_config = ConfigDict(serialize_by_alias=True)

    start: Text = Field(alias="from")
    """The column with the date on which follow-up starts."""
    end: Text | Annotated[list[Text], Field(min_length=1)] = Field(alias="to")
    """The column with the date of the event or last contact. Of a list, the first with a date."""


class OutcomeSettings(Section):
    inherits_horizon: ClassVar[bool] = False

    type: Literal["binary", "multiclass", "continuous", "survival"] = "binary"
    """The kind of outcome."""
    column: Text
    """The column with the class, the value or the event status."""
    positive: Labels = Field([])
    """The value or values of the positive class or the event. Optional for 0/1 and true/false,
    unless a status is named like `censored`, and for a status such as Dead and Alive."""
    negative: Labels = Field([])
    """Those of the other class, or of censoring. Default: the one value that is left, and an error
    if there are several. Samples with neither are excluded."""
    classes: list[Labels] = Field([])
    """For multiclass: the classes, each a value or a list to merge. Default: every value."""
    missing: Labels = Field([])
    """Values of `column` or `time` that stand for unknown, such as 999."""
    transform: Literal["none", "log", "log1p"] | None = None
    """Predict a skewed measurement's natural log, or that of 1 + its value if it has zeros."""
    time: Text | Annotated[list[Text], Field(min_length=1)] | DateSettings | None = None
    """The follow-up: a column, a list of which the first with a value counts, or two of dates."""
    unit: TimeUnit | None = None
    """The unit of `time` and `horizon`. It labels the report, and converts between cohorts.
    Default: the one written in the cells, if any, and days between dates."""
    horizon: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """When risk is stated, in the unit of `time`. For survival the default is the median time,
    to two digits. A binary outcome with `time` needs it."""
    censoring_weights: bool = True
    """For a binary outcome at a horizon: weight samples to make up for those censored earlier."""

    @property
    def time_columns(self) -> list[str]:
        """The columns that the follow-up is read from."""
        if isinstance(self.time, DateSettings):
            return [self.time.start, *as_list(self.time.end)]
        if isinstance(self.time, str):
            return [self.time]
        return self.time or []

    @model_validator(mode="after")
    def _keys_suit_the_type(self) -> Self:
        if self.type == "continuous" and (
            self.positive or self.negative or self.time or self.horizon
        ):
            raise ValueError("a continuous outcome takes no positive, negative, time or horizon")
        if self.type == "multiclass" and (
            self.positive or self.negative or self.time or self.horizon
        ):
            raise ValueError(
                "a multiclass outcome takes no positive, negative, time or horizon. To choose its "
                "classes, list them in classes"
            )
        if self.type != "multiclass" and self.classes:
            raise ValueError(
                "classes needs type: multiclass. Two classes are positive and negative"
            )
        if not all(self.classes):
            raise ValueError('each entry of classes needs a value. Write a class null as "null"')
        if self.type != "continuous" and self.transform:
            raise ValueError("only a continuous outcome takes a transform")
        if self.type == "survival" and self.time is None:
            raise ValueError("a survival outcome needs time, the follow-up column")
        if self.unit and self.time is None:
            raise ValueError("unit is that of the follow-up, so it needs time")
        if self.column in self.time_columns:
            raise ValueError("time and column must differ: the follow-up, and the event status")
        is_inherited = self.inherits_horizon and self.horizon is None
        if self.type == "binary" and bool(self.time) != bool(self.horizon) and not is_inherited:
            raise ValueError(
                "a binary outcome takes time and horizon together, or neither. "
                "To use the whole follow-up, set type: survival"
            )
        return self


class EntryOutcomeSettings(OutcomeSettings):
    """An outcome that takes the horizon and the transform of the study, unless it has its own."""

    inherits_horizon = True
