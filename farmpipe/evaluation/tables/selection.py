"""How often genes are selected over the splits, and the signatures fitted to all samples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.classes import CLASS
from farmpipe.deploy.export.explanation import explanation
from farmpipe.deploy.export.formula import Formula
from farmpipe.deploy.export.table import weight_table
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.evaluation.measures.predictions import stacked
from farmpipe.methods.base import Role
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.study_rows import StudyRows

MOST_SUBSTITUTES = 3
"""For each gene of the panel."""


def selection_tables(
    rows: StudyRows,
    models: Mapping[str, FrozenModel],
    selected: Mapping[str, Indices],
    splits: int,
    cohort: Cohort,
    symbols: Mapping[str, str],
) -> dict[str, pd.DataFrame]:
    """Return the tables about genes. `selected` has a gene's row once for each split with it."""
    frequencies, stable = {}, []
    for method in rows.methods:
        if method.role is not Role.SELECTOR:
            continue
        name = method.name
        counts = np.bincount(selected[name], minlength=len(cohort.genes))
        frequencies[name] = pd.Series(counts / splits, index=cohort.genes)
        stable.append((name, stability(counts / splits, splits), np.count_nonzero(counts)))
    ranked = {
        name: _with_symbols(_by_frequency(shares), symbols) for name, shares in frequencies.items()
    }
    return {
        **signature_tables(rows, models, cohort, symbols, frequencies),
        "frequencies": stacked("method", ranked),
        "stability": pd.DataFrame(stable, columns=["method", "stability", "distinct_genes"]),
    }


def signature_tables(
    rows: StudyRows,
    models: Mapping[str, FrozenModel],
    cohort: Cohort,
    symbols: Mapping[str, str],
    frequencies: Mapping[str, pd.Series] | None = None,
) -> dict[str, pd.DataFrame]:
    """Return the tables of the models of all samples. Without splits there are no `frequencies`."""
    signatures, assays, explained = {}, {}, {}
    for method in rows.methods:
        if method.role is Role.REFERENCE or not method.is_frozen:
            continue
        name, frozen = method.name, models[method.name]
        frequency = (frequencies or {}).get(name, pd.Series(dtype=float))
        scores = frozen.by_score()
        tables = [_with_symbols(_signature(one, frequency), symbols) for one in scores]
        signatures[name] = _by_class(frozen, tables)
        if method.is_assay:
            weights = [pd.DataFrame(weight_table(Formula(model))) for model in scores]
            assays[name] = _by_class(frozen, [_with_symbols(table, symbols) for table in weights])
            topics = explanation(Formula(frozen))
            explained[name] = pd.DataFrame(list(topics.items()), columns=["topic", "text"])
    if isinstance(subject := rows.subject, Comparator) and not subject.is_frozen:
        signatures[subject.name] = _with_symbols(_as_listed(subject, cohort), symbols)
    return {
        "signature": stacked("method", signatures),
        "panel": stacked("method", assays),
        "panel_explanation": stacked("method", explained),
    }


def best_substitutes(shortlist: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    """Keep each gene's cheapest substitutes, with their symbols if the study has any.

    Another probe of the same gene, or of any other in the panel, is no new target for an assay.
    """
    chosen, other = (
        shortlist[column].map(lambda gene: symbols.get(gene, gene))
        for column in ("gene", "substitute")
    )
    ranked = shortlist.assign(place=pd.factorize(shortlist["gene"])[0], other=other)
    ranked = ranked[~other.isin(chosen)].sort_values(["place", "cost"], kind="stable")
    ranked = ranked.drop_duplicates(["gene", "other"]).groupby("gene").head(MOST_SUBSTITUTES)
    table = ranked[shortlist.columns].reset_index(drop=True)
    if symbols:
        table.insert(1, "symbol", table["gene"].map(symbols).fillna(""))
        table.insert(3, "substitute_symbol", table["substitute"].map(symbols).fillna(""))
    return table


def stability(frequency: Floats, splits: int) -> float:
    """Return the index of Nogueira, Sechidis and Brown, from each gene's selection frequency.

    It is 1 if every split selects the same genes, and near 0 if each draws them at random.
    """
    share = frequency.mean()
    if share in (0, 1):
        return np.nan
    variance = splits / (splits - 1) * (frequency * (1 - frequency)).mean()
    return 1 - variance / (share * (1 - share))


def _by_class(frozen: FrozenModel, tables: list[pd.DataFrame]) -> pd.DataFrame:
    if not frozen.model.link.scored_classes:
        return tables[0]
    return stacked(CLASS, dict(zip(frozen.classes, tables, strict=True)))


def _by_frequency(frequency: pd.Series) -> pd.DataFrame:
    chosen = frequency[frequency > 0].sort_values(ascending=False, kind="stable")
    return chosen.rename_axis("gene").reset_index(name="frequency")


def _signature(frozen: FrozenModel, frequency: pd.Series) -> pd.DataFrame:
    """Return the selected genes, largest coefficient first."""
    order = np.argsort(-abs(frozen.coefficients), kind="stable")
    genes = np.array(frozen.genes, dtype=object)[frozen.selected[order]]
    return pd.DataFrame(
        {
            "gene": genes,
            "coefficient": frozen.coefficients[order],
            "selection_frequency": frequency.reindex(genes).to_numpy(),
        }
    )


def _as_listed(row: Comparator, cohort: Cohort) -> pd.DataFrame:
    """Return the genes of a row that has no model file, with any weights as they were given."""
    terms = [(cohort.genes[place], gene.weight) for gene in row.listed for place in gene.rows]
    table = pd.DataFrame(terms, columns=["gene", "coefficient"]).astype({"coefficient": float})
    table = table.drop_duplicates("gene").assign(selection_frequency=np.nan)
    classes = cohort.data.outcome.scored_classes
    return stacked(CLASS, dict.fromkeys(classes, table)) if classes else table


def _with_symbols(table: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    """Add each gene's symbol after the column that names it, if the study has symbols."""
    if symbols:
        place = int(CLASS in table)
        found = [symbols.get(gene, "") for gene in table.iloc[:, place]]
        table.insert(place + 1, "symbol", np.array(found, dtype=object))
    return table
