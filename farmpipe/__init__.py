"""Find and evaluate gene signatures with factor-adjusted model selection."""

from importlib import import_module

__version__ = "0.2.0"

_ESTIMATORS = {
    "FactorModel": "factor_model",
    "FarmSelectClassifier": "farmselect",
    "FarmSelectRegressor": "farmselect",
    "MAPClassifier": "map",
    "MAPRegressor": "map",
}
__all__ = list(_ESTIMATORS)


def __getattr__(name: str) -> type:
    """Load an estimator on first use, so that workflow jobs never import scikit-learn."""
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'farmpipe' has no attribute {name!r}")
    return getattr(import_module(f"farmpipe.estimators.{_ESTIMATORS[name]}"), name)
