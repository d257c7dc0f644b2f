"""The one training procedure, for the whole cohort and for each split alike."""

import json
from collections.abc import Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from farmpipe.core.dataset import Dataset
from farmpipe.core.result import Result
from farmpipe.core.standardized import Standardized
from farmpipe.methods.registry import METHODS
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.factors import Factors, estimate_factors, no_factors
from farmpipe.preprocess.standardize import standardize

if TYPE_CHECKING:
    from farmpipe.config.analysis import AnalysisSettings


def train(
    method: str, data: Dataset, settings: Mapping[str, Any], split: int | None = None
) -> Result:
    """Standardise, estimate the factors and fit, on `data` alone."""
    return fit(method, prepare(method, data, settings, split))


def prepare(
    method: str,
    data: Dataset,
    settings: Mapping[str, Any],
    split: int | None = None,
    scaled: Standardized | None = None,
    factors: Factors | None = None,
) -> TrainingSet:
    """Run the stages that a method reads, apart from those whose result is given."""
    needs, chosen = METHODS[method], _with_attributes(settings)
    if not needs.uses_genes:
        nothing = np.empty((0, len(data)), dtype=np.float32)
        scaled = Standardized(nothing, np.empty(0, dtype=int), *np.empty((4, 0)))
    elif scaled is None:
        robust = needs.uses_factors and chosen.factors.robust
        scaled = standardize(data.expression, data.expression_floor, robust)
    if not needs.uses_factors:
        factors = no_factors(scaled.values)
    elif factors is None:
        factors = estimate_factors(scaled.values, chosen.factors.number, chosen.factors.max)
    return TrainingSet(data, scaled, factors, chosen, split)


def fit(method: str, training: TrainingSet) -> Result:
    module, function = METHODS[method].function.split(":")
    return getattr(import_module(f"farmpipe.methods.{module}"), function)(training)


def _with_attributes(settings: Mapping[str, Any]) -> "AnalysisSettings":
    """Only the given keys, so a method that reads one it did not declare fails at once."""
    return json.loads(json.dumps(settings), object_hook=lambda keys: SimpleNamespace(**keys))
