"""Find and evaluate gene signatures with factor-adjusted model selection."""

__version__ = "0.1.0"

__all__ = [
    "FactorModel",
    "FarmSelectClassifier",
    "FarmSelectRegressor",
    "MAPClassifier",
    "MAPRegressor",
]


def __getattr__(name: str) -> type:
    """Load the estimators on first use, so that workflow jobs never import scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'farmpipe' has no attribute {name!r}")
    from farmpipe import estimators

    return getattr(estimators, name)
