"""Make the estimator that a config names, or say why it cannot serve."""

import importlib
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, assert_never

from farmpipe.core.errors import InputError

if TYPE_CHECKING:
    from farmpipe.core.links import Kind

_WORDS = {"true": True, "false": False, "none": None}
_INTEGER = re.compile(r"[-+]?\d+")


def new_estimator(name: str, path: str, params: Mapping[str, Any], kind: "Kind") -> Any:
    """Return an unfitted estimator of the class `path`, for the row `name` of `compare`."""
    try:
        estimator = _instance(path, params)
        _check_serves(estimator, path, kind)
    except InputError as error:
        raise InputError(f"In compare, {name}: {error}") from None
    return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """Set every `random_state` of the estimator and its parts that the user left open."""
    if hasattr(estimator, "get_params"):
        values = estimator.get_params().items()
        keys = [key for key, value in values if key.endswith("random_state") and value is None]
        estimator.set_params(**dict.fromkeys(keys, seed))
    return estimator


def classes_in(value: Any) -> Iterator[str]:
    """Yield the class of each inner estimator in an estimator's params."""
    if isinstance(value, dict):
        if _is_estimator(value):
            yield value["estimator"]
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from classes_in(member)


def _is_estimator(value: dict[str, Any]) -> bool:
    return isinstance(value.get("estimator"), str) and value.keys() <= {"estimator", "params"}


def _instance(path: str, params: Mapping[str, Any]) -> Any:
    module, _, attribute = path.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # Importing runs the module, which may raise anything.
        raise InputError(
            f"{path} cannot be imported ({error}). Check its spelling, and that its package is "
            "installed beside farmpipe or is on PYTHONPATH."
        ) from None
    if not (inspect.isclass(found) and hasattr(found, "fit")):
        raise InputError(
            f"{path} is not a class with a `fit` method. Name an estimator, such as "
            "sklearn.ensemble.RandomForestClassifier."
        )
    arguments = {key: _typed(value) for key, value in params.items()}
    try:
        return found(**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} does not take these params: {error}.") from None


def _typed(value: Any) -> Any:
    """Read the config's text as values. `{estimator: ..., params: ...}` is an inner estimator."""
    if isinstance(value, list):
        return [_typed(member) for member in value]
    if isinstance(value, dict):
        if _is_estimator(value):
            return _instance(value["estimator"], value.get("params") or {})
        return {_typed(key): _typed(member) for key, member in value.items()}
    if not isinstance(value, str):
        return value
    if value.casefold() in _WORDS:
        return _WORDS[value.casefold()]
    try:
        return int(value) if _INTEGER.fullmatch(value) else float(value)
    except ValueError:
        return value


def _check_serves(estimator: Any, path: str, kind: "Kind") -> None:
    """Refuse an estimator that predicts nothing, or says that it is for another kind of outcome."""
    stated = None
    with suppress(AttributeError):
        stated = estimator.__sklearn_tags__().estimator_type
    match kind:
        case "binary" | "multiclass":
            wanted, serves = "a classifier", stated in ("classifier", None)
        case "continuous":
            wanted, serves = "a regressor", stated in ("regressor", None)
        case "survival":
            wanted = (
                "an estimator with scikit-survival's interface, such as "
                "sksurv.ensemble.RandomSurvivalForest, or outcome.type: binary with a horizon"
            )
            serves = stated is None
        case _:
            assert_never(kind)
    if not serves:
        raise InputError(f"{path} is a {stated}, and a {kind} outcome needs {wanted}.")
    if not hasattr(estimator, "predict"):
        raise InputError(f"{path} has no `predict` method. A {kind} outcome needs {wanted}.")
