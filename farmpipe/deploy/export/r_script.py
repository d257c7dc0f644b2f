"""A model as one R file: its explanation, its numbers and expressions, and `scoring.R`."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from farmpipe.cohorts.values.detection import FEWEST_AT_FLOOR, ROUNDING
from farmpipe.core.counts import UPPER_QUARTILE
from farmpipe.core.links import LOGISTIC_FORMULA
from farmpipe.core.transforms import LAST_CYCLE, MOST_CYCLES, UNDETERMINED_CODE
from farmpipe.deploy.export.explanation import explanation
from farmpipe.deploy.export.formula import (
    MISSING_WORDS,
    OTHER_UNIT,
    OUT_OF_RANGE,
    UNDETERMINED_WORDS,
    Formula,
    Term,
    identifier,
    translated,
)
from farmpipe.readers.tables.cells import label_key

_FUNCTIONS = {"max": "pmax", "if": "ifelse"}
_WIDTH = 100
_USE = (
    "source() this file, and call score(expression, covariates). It needs base R alone. "
    "expression is a matrix with named genes in rows, in any order, and samples in columns. "
    "covariates is a data frame with the samples' names as row names or in a column; one with "
    "the covariates alone is taken in the order of the samples. The result has the columns of "
    "`farmpipe predict`. Missing values are filled in as there, with a warning, and a selected "
    "gene without any value is an error. Repeated genes are averaged, or summed if they are counts."
)
_EMPTY_COPIES = (
    " A row at its sample's floor, such as the empty copy on Y of a gene of X, does not count "
    "beside one above it, unless both had a signal in training. The floor is the lowest value, if "
    f"that is 0 or {FEWEST_AT_FLOOR} of the given rows share it."
)


def as_r_script(formula: Formula) -> bytes:
    """Return the file. Its code is ASCII, so that R reads it alike in every locale."""
    topics = {"Use": _USE + (_EMPTY_COPIES if formula.drops_empty_copies else "")}
    topics |= explanation(formula, is_program=True)
    comments = [
        textwrap.fill(f"{topic}: {line}", _WIDTH, initial_indent="# ", subsequent_indent="#   ")
        for topic, line in topics.items()
    ]
    scoring = Path(__file__).with_name("scoring.R").read_text(encoding="ascii")
    body = textwrap.indent("\n".join([*_definitions(formula), "", scoring]), "  ")
    return "\n".join([*comments, "", "score <- local({", body + "})", ""]).encode()


def _definitions(formula: Formula) -> Iterator[str]:
    frozen, model, genes = formula.frozen, formula.frozen.model, formula.genes
    names = {*genes["gene"], *genes["symbol"]}
    facts = {
        "name": frozen.name,
        "scale": formula.scale,
        **genes,
        "intercepts": formula.intercepts,
        "weights": formula.weights,
        **{name: getattr(model, name) for name in ("fill", "center", "lower", "upper")},
        "share": frozen.model.shares,
        "selected": frozen.selected + 1,
        "fills_low": model.fills_low,
        "drops_empty_copies": formula.drops_empty_copies,
        "averaged_genes": [name for name in frozen.coding.averaged_genes or () if name in names],
        "offset_step": formula.offset_step,
        "most_absent": formula.most_absent,
        "upper_quartile": UPPER_QUARTILE if frozen.coding.by_upper_quartile else np.nan,
        "score_names": formula.score_names,
        "score_limits": formula.score_limits,
        "classes": frozen.classes if formula.has_classes else [],
    }
    yield "model <- " + _list({name: _literal(value) for name, value in facts.items()})
    yield "terms <- list(" + ", ".join(map(_term, formula.terms)) + ")"
    constants = {
        **{identifier(term): value for term, value in formula.constants.items()},
        **formula.labels,
        "missing_words": MISSING_WORDS,
        "undetermined_words": UNDETERMINED_WORDS,
        "undetermined_code": UNDETERMINED_CODE,
        "last_cycle": LAST_CYCLE,
        "most_cycles": MOST_CYCLES,
        "floor_rounding": ROUNDING,
        "fewest_at_floor": FEWEST_AT_FLOOR,
        "out_of_range": OUT_OF_RANGE,
        "other_unit": OTHER_UNIT,
    }
    yield from (f"{name} <- {_literal(value)}" for name, value in constants.items())
    yield f"gene_value <- function(x, shift, size_factor) {_code(formula.gene_value(shifted=True))}"
    yield f"logistic <- function(score) {_code(LOGISTIC_FORMULA)}"
    results = {name: _code(expression) for name, expression in formula.results.items()}
    yield "results <- function(score) " + _list(results)
    checks = (f"\n  list(quote({_code(test)}), {_string(why)})" for test, why in formula.checks())
    yield "checks <- list(" + ",".join(checks) + ")"


def _term(term: Term) -> str:
    levels = term.covariate.levels
    facts = {"column": term.covariate.column, "levels": levels}
    facts |= {"keys": tuple(map(label_key, levels))}
    fields = {name: _literal(value) for name, value in facts.items()}
    for name in "weights", "at_mean", "bound", "limits":
        fields[name] = _literal(getattr(term, name))
    return _list(fields | {"value": f"function(x) {_code(term.value)}"})


def _code(expression: str) -> str:
    return translated(expression, _FUNCTIONS, {})


def _list(fields: Mapping[str, str]) -> str:
    lines = ",\n".join(f"{name} = {code}" for name, code in fields.items())
    return f"list(\n{textwrap.indent(lines, '  ')}\n)" if fields else "list()"


def _literal(value: object) -> str:
    """Write a text, a flag, a number, or a vector or matrix of them."""
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return f"matrix({_literal(value.T.ravel())}, {len(value)}, {value.shape[1]})"
    if isinstance(value, Iterable):
        return _vector([_literal(each) for each in value])
    number = repr(float(value)).removesuffix(".0")  # type: ignore[arg-type]
    return number.replace("nan", "NA_real_").replace("inf", "Inf")


def _vector(items: list[str]) -> str:
    if not items:
        return "logical(0)"
    if len(set(items)) == 1 and len(items) > 1:
        return f"rep({items[0]}, {len(items)})"
    step = max((_WIDTH - 20) // (2 + max(map(len, items))), 1)
    lines = (", ".join(items[start : start + step]) for start in range(0, len(items), step))
    return "c(" + ",\n  ".join(lines) + ")"


def _string(text: str) -> str:
    def escaped(character: str) -> str:
        is_plain = " " <= character <= "~" and character not in '"\\'
        return character if is_plain else f"\\U{{{ord(character):x}}}"

    return '"' + "".join(map(escaped, text)) + '"'
