"""scikit-learn estimators: thin covers over the functions that the workflow's rules call."""

from farmpipe.estimators.factor_model import FactorModel
from farmpipe.estimators.farmselect import FarmSelectClassifier, FarmSelectRegressor
from farmpipe.estimators.map import MAPClassifier, MAPRegressor

__all__ = [
    "FactorModel",
    "FarmSelectClassifier",
    "FarmSelectRegressor",
    "MAPClassifier",
    "MAPRegressor",
]
