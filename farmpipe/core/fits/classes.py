"""Join what was found for each class against the rest, and lay it out in tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.fits.model import Model
from farmpipe.core.fits.result import BatchTerms, Result
from farmpipe.core.links import ClassLink
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import joined

CLASS = "class"
"""The column that names the class, in a table that has rows for each."""
_BY_SCORE = ("score", "predicted", "typical", "gene_score")


def joined_results(parts: Sequence[Result], classes: Sequence[str]) -> Result:
    """Return the result with a score for each class, from fits to the same standardised genes."""
    model = _joined_models([part.model for part in parts], ClassLink(tuple(classes)))
    selected = _union([part.selected for part in parts])
    coefficients = [_spread(part.coefficients, part.selected, selected) for part in parts]
    return Result(
        model,
        selected,
        np.column_stack(coefficients),
        by_size={
            limit: joined_results([part.by_size.get(limit, part) for part in parts], classes)
            for limit in dict.fromkeys(limit for part in parts for limit in part.by_size)
        },
        tables=lambda: joined_tables([part.tables() for part in parts], classes),
        notes=joined_notes([part.notes for part in parts], classes),
        batch_terms={code: _joined_terms(parts, code, model) for code in parts[0].batch_terms},
    )


def joined_tables(
    parts: Sequence[Mapping[str, Columns]], classes: Sequence[str]
) -> dict[str, Columns]:
    """Put each class's tables one under another, with a first column that names the class."""
    pieces: dict[str, list[Columns]] = {}
    for tables, label in zip(parts, classes, strict=True):
        for name, table in tables.items():
            rows = len(next(iter(table.values())))
            pieces.setdefault(name, []).append({CLASS: np.full(rows, label, dtype=object)} | table)
    return {name: stacked_columns(tables) for name, tables in pieces.items()}


def for_each_target(outcome: Outcome, parts: Sequence[Mapping[str, Columns]]) -> dict[str, Columns]:
    """Return the tables of an outcome, from those of each of its targets."""
    if outcome.scored_classes:
        return joined_tables(parts, outcome.scored_classes)
    return dict(parts[0])


def notes_for_each_target(outcome: Outcome, parts: Sequence[Sequence[str]]) -> list[str]:
    """Return the notes on an outcome, from those on each of its targets."""
    return list(joined_notes(parts, outcome.scored_classes) if outcome.scored_classes else parts[0])


def stacked_columns(parts: Sequence[Columns]) -> Columns:
    """Return tables that have the same columns, one under another."""
    return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}


def joined_notes(parts: Sequence[Sequence[str]], classes: Sequence[str]) -> tuple[str, ...]:
    """Give each note once, with its classes unless it holds for all."""
    holders: dict[str, list[str]] = {}
    for notes, label in zip(parts, classes, strict=True):
        for note in notes:
            holders.setdefault(note, []).append(label)
    return tuple(
        note if len(labels) == len(classes) else f"For {joined(labels)} against the rest: {note}"
        for note, labels in holders.items()
    )


def as_rows(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return (n,) and (n, K) columns as flat ones of the same length."""
    width = max(np.size(values) // len(values) for values in columns.values())
    return {
        name: np.ravel(values) if name in _BY_SCORE else np.repeat(values, width)
        for name, values in columns.items()
    }


def from_rows(columns: Mapping[str, np.ndarray], width: int) -> dict[str, np.ndarray]:
    """Undo `as_rows`, for so many scores a sample."""
    if width == 1:
        return dict(columns)
    return {
        name: values.reshape(-1, width) if name in _BY_SCORE else values[::width]
        for name, values in columns.items()
    }


def _joined_models(models: Sequence[Model], link: ClassLink) -> Model:
    genes = _union([model.genes for model in models])
    by_gene = {
        name: _of_any(models, [getattr(model, name) for model in models], genes)
        for name in ("center", "fill", "spread", "lower", "upper")
    }
    with_genes = [model for model in models if len(model.genes)]
    return replace(
        models[0],
        link=link,
        intercept=np.array([model.intercept for model in models]),
        genes=genes,
        weights=np.column_stack([_spread(model.weights, model.genes, genes) for model in models]),
        covariate_weights=np.column_stack([model.covariate_weights for model in models]),
        sums_to_zero=bool(with_genes) and all(model.sums_to_zero for model in with_genes),
        **by_gene,  # type: ignore[arg-type]
    )


def _joined_terms(parts: Sequence[Result], code: int, model: Model) -> BatchTerms:
    models, terms = [part.model for part in parts], [part.batch_terms[code] for part in parts]
    return BatchTerms(
        link=model.link,
        intercept=np.array([part.intercept for part in terms]),
        center=_of_any(models, [part.center for part in terms], model.genes),
        fill=_of_any(models, [part.fill for part in terms], model.genes),
        covariate_fill=terms[0].covariate_fill,
    )


def _union(parts: Sequence[Indices]) -> Indices:
    return np.unique(np.concatenate(parts))


def _spread(values: Floats, genes: Indices, among: Indices) -> Floats:
    """Return the values of `genes` at their places `among` more, with 0 for the others."""
    spread = np.zeros(len(among))
    spread[np.searchsorted(among, genes)] = values
    return spread


def _of_any(models: Sequence[Model], values: Sequence[Floats], genes: Indices) -> Floats:
    """Return what each gene has in any model that uses it, which is the same in all of them."""
    found = np.empty(len(genes))
    for model, of_model in zip(models, values, strict=True):
        found[np.searchsorted(genes, model.genes)] = of_model
    return found
