"""Links: what a model's linear score means for each kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Mask

Kind = Literal["binary", "multiclass", "continuous", "survival"]
"""An outcome's name in configs and in model files."""

LOGISTIC_FORMULA = "1 / (1 + exp(-{score}))"

_ROUNDING = 1e-9
_LARGEST_EXPONENT = 700.0
"""exp overflows a little above this."""
_BISECTIONS = 50
"""Enough to narrow a range of 100 to rounding error."""
_CERTAIN = 20.0
"""At a log odds or log hazard this far from 0, a risk is as good as 0 or 1."""


class _Link(ABC):
    kind: ClassVar[Kind]
    """The kind of outcome that it is for."""

    @property
    def scored_classes(self) -> tuple[str, ...]:
        """The classes that each have a score of their own. Empty where there is one score."""
        return ()

    @abstractmethod
    def predict(self, score: Floats) -> Floats:
        """Return the value, the positive class's probability, or the risk by the horizon."""

    @abstractmethod
    def columns(self, score: Floats) -> Columns:
        """Return what a table of predictions shows of these scores."""

    def named(self, name: str, values: Floats) -> Columns:
        """Return values of the shape of the scores as a table's columns, one for each score."""
        return {name: values}

    def gathered(self, name: str, table: Columns) -> Floats:
        """Undo `named`."""
        return table[name]

    def constants(self) -> dict[str, float]:
        """Name the numbers that it takes to get from a score to a prediction by hand."""
        return {}

    def formulas(self) -> dict[str, str]:
        """Return the `columns` that follow one score as expressions, for an exported model."""
        return {}

    def is_high_risk(self, score: Floats) -> Mask:
        """Mark the scores above the cut-off; none where there is no cut-off."""
        return np.zeros(len(score), dtype=bool)


@dataclass(frozen=True)
class IdentityLink(_Link):
    """The score is the predicted value."""

    kind = "continuous"

    def predict(self, score: Floats) -> Floats:
        return score

    def columns(self, score: Floats) -> Columns:
        return {"score": score}


@dataclass(frozen=True)
class LogitLink(_Link):
    """The score is the log odds of the positive class."""

    kind = "binary"

    def predict(self, score: Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -score))

    def columns(self, score: Floats) -> Columns:
        return {"score": score, "probability": self.predict(score)}

    def formulas(self) -> dict[str, str]:
        return {"probability": LOGISTIC_FORMULA}

    def score_at(self, risk: float) -> float:
        """Return the score at which the positive class has this probability."""
        return float(np.log(risk / (1 - risk)))


@dataclass(frozen=True)
class HazardLink(_Link):
    """The score is a log hazard ratio."""

    cutoff: float
    """The median training score, above which a sample is called high risk."""
    baseline_survival: float
    """The probability of no event by the horizon at a score of 0."""

    kind = "survival"

    def predict(self, score: Floats) -> Floats:
        return 1.0 - self.baseline_survival ** np.exp(np.minimum(score, _LARGEST_EXPONENT))

    def columns(self, score: Floats) -> Columns:
        return {
            "score": score,
            "survival_probability": 1 - self.predict(score),
            "risk_group": np.where(self.is_high_risk(score), "high", "low"),
        }

    def formulas(self) -> dict[str, str]:
        return {
            "survival_probability": "{baseline_survival}^exp({score})",
            "risk_group": 'if({score} > {cut_off} + 1e-9, "high", "low")',
        }

    def score_at(self, risk: float) -> float:
        """Return the score at which an event by the horizon has this probability."""
        return float(np.log(np.log1p(-risk) / np.log(self.baseline_survival)))

    def constants(self) -> dict[str, float]:
        return {"(cut-off)": self.cutoff, "(baseline survival)": self.baseline_survival}

    def is_high_risk(self, score: Floats) -> Mask:
        # A score at the cut-off, which is common with categorical covariates, is low risk.
        return score > self.cutoff + _ROUNDING


@dataclass(frozen=True)
class ClassLink(_Link):
    """Each column of the (n, K) scores is the log odds of one class against the rest."""

    classes: tuple[str, ...]

    kind = "multiclass"

    @property
    def scored_classes(self) -> tuple[str, ...]:
        return self.classes

    def predict(self, score: Floats) -> Floats:
        """Return each class's probability over the sum of them all."""
        logs = -np.logaddexp(0.0, -score)
        return np.exp(logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True))

    def columns(self, score: Floats) -> Columns:
        predicted = self.predict(score)
        called = {"class": np.array(self.classes, dtype=object)[likeliest(predicted)]}
        return called | self.named("probability", predicted) | self.named("score", score)

    def named(self, name: str, values: Floats) -> Columns:
        return {f"{name}_{label}": values[:, code] for code, label in enumerate(self.classes)}

    def gathered(self, name: str, table: Columns) -> Floats:
        return np.column_stack([table[f"{name}_{label}"] for label in self.classes])


RiskLink = LogitLink | HazardLink
Link = IdentityLink | RiskLink | ClassLink


def likeliest(predicted: Floats) -> Indices:
    """Return the most probable class of (n, K) predictions. Of equals, the first wins."""
    return np.argmax(predicted >= predicted.max(axis=1, keepdims=True) - _ROUNDING, axis=1)


def shift_for(
    risk: float, score: Floats, risk_at: Callable[[Floats], Floats], weights: Floats | None = None
) -> float:
    """Find what must be added to log odds or log hazards for them to have this mean risk."""
    shares = np.full(len(score), 1 / len(score)) if weights is None else weights / weights.sum()
    low, high = -score.max() - _CERTAIN, -score.min() + _CERTAIN
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if shares @ risk_at(score + middle) < risk:
            low = middle
        else:
            high = middle
    return float(middle)
