"""Print the tables of the planted genes: python -m simulations.planted_tables RESULTS..."""

import sys

import pandas as pd

from simulations.planted import BINS, OURS, WITH_SUSIE
from simulations.planted_designs import DENSE, HIDDEN, MIXED, NULL, SPARSE
from simulations.publish import markdown

_COUNTS = ["sets", "false_sets", "genes_in_sets", "true_genes", "found"]


def recovery(runs: pd.DataFrame) -> pd.DataFrame:
    """What the reported sets hold, where genes act."""
    planted = runs[runs["design"].isin([*SPARSE, *MIXED, *DENSE])]
    grouped = planted.groupby(["design", "method"], sort=False)
    totals = grouped[_COUNTS].sum()
    table = {
        "Runs": grouped.size(),
        "False sets": _shares(totals["false_sets"], totals["sets"]),
        "True genes in sets": _shares(totals["found"], totals["true_genes"]),
        "Genes a set": (totals["genes_in_sets"] / totals["sets"]).map("{:.1f}".format),
        "Seconds": grouped["seconds"].mean().map("{:.2f}".format),
    }
    table["Genes a set"] = table["Genes a set"].where(totals["sets"] > 0, "")
    return pd.DataFrame(table).rename_axis(["Design", "Method"]).reset_index()


def by_matrix(runs: pd.DataFrame) -> pd.DataFrame:
    """The true genes in sets, and the mean seconds, of each method on each matrix."""
    grouped = runs[runs["design"].isin(WITH_SUSIE)].groupby(["matrix", "design", "method"])
    cells = grouped["found"].sum().astype(str) + grouped["seconds"].mean().map(" ({:.2f} s)".format)
    table = cells.unstack()[runs["method"].unique()]
    return table.rename_axis(["Matrix", "Outcome"]).reset_index()


def false_alarms(runs: pd.DataFrame) -> pd.DataFrame:
    """How many studies report any set, where no gene acts."""
    null = runs[runs["design"].isin([*HIDDEN, *NULL])]
    reports = (null["sets"] > 0).groupby(null["design"], sort=False)
    shares = _shares(reports.sum(), reports.size())
    return shares.rename_axis("Design").reset_index(name="Studies with a set")


def calibration(runs: pd.DataFrame) -> pd.DataFrame:
    """For the genes of each range of probability: their mean, the true share, and their number."""
    totals = runs[runs["method"] == OURS].groupby("design").sum(numeric_only=True)
    columns = {design: totals.loc[design] for design in SPARSE}
    columns["Mixed"] = totals.loc[list(MIXED)].sum()
    columns["Dense"] = totals.loc[list(DENSE)].sum()
    rows = []
    for index, (low, high) in enumerate(zip(BINS, [*BINS[1:], 1], strict=True)):
        cells = {name: _calibration_cell(sums, index) for name, sums in columns.items()}
        rows.append({"Probability": f"{low:g} to {high:g}"} | cells)
    return pd.DataFrame(rows)


def _calibration_cell(sums: pd.Series, index: int) -> str:
    genes, expected, true = (sums[f"{name}_{index}"] for name in ("genes", "expected", "true"))
    return f"{expected / genes:#.2g} / {true / genes:#.2g} ({genes:,.0f})" if genes else ""


def _shares(counts: pd.Series, totals: pd.Series) -> pd.Series:
    cells = [
        f"{count / total:.1%} ({count:,} of {total:,})" if total else "none"
        for count, total in zip(counts, totals, strict=True)
    ]
    return pd.Series(cells, counts.index)


def text(runs: pd.DataFrame) -> str:
    """All the tables, in Markdown."""
    tables = [table(runs) for table in (recovery, by_matrix, false_alarms, calibration)]
    return "\n\n".join(markdown(table.set_index(table.columns[0]), "") for table in tables)


if __name__ == "__main__":
    print(text(pd.concat(map(pd.read_parquet, sys.argv[1:]), ignore_index=True)))
