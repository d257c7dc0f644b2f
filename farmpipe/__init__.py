"""Find and evaluate gene signatures with factor-adjusted model selection."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_MODULES = {
    "core.errors": ["InputError"],
    "deploy.loaded": ["LoadedModel", "PredictionWarning", "load_model"],
    "estimators.factor_model": ["FactorModel"],
    "estimators.panel": ["PanelClassifier", "PanelRegressor", "PanelSurvival"],
    "estimators.blend": ["BlendClassifier", "BlendRegressor", "BlendSurvival"],
    "estimators.farmselect": ["FarmSelectClassifier", "FarmSelectRegressor", "FarmSelectSurvival"],
    "estimators.map": ["MAPClassifier", "MAPRegressor", "MAPSurvival"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Load a public name on first use, so that only the estimators import scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'farmpipe' has no attribute {name!r}")
    return getattr(import_module(f"farmpipe.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    """List the public names too, for completion in a notebook."""
    return sorted({*globals(), *__all__})
