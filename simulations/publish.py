"""Fill in the README: python -m simulations.publish FOLDER NORMAL_MEANS RECOVERY..."""

import re
import sys
from pathlib import Path

import matplotlib
import pandas as pd

from farmpipe.report.charts import drawing
from farmpipe.storage.atomic import replacing
from simulations.designs import N_FACTORS, ROBUSTNESS, TABULATED
from simulations.figures import figures
from simulations.recovery import DANTZIG, ROBUST

PAGE = Path(__file__).with_name("README.md")


def tables(runs: pd.DataFrame) -> dict[str, str]:
    """The text for each marked place in the page."""
    labels = runs["point"].map({point.name: label for label, point in TABULATED.items()})
    shown = runs.assign(Design=pd.Categorical(labels, list(TABULATED))).dropna(subset="Design")
    plain = _without_robust(shown)
    by_design = plain.groupby(["Design", "method"], observed=True)
    rates, sizes = (
        by_design[measure].mean().unstack()[plain["method"].unique()]
        for measure in ("exact", "size")
    )
    gammas = {"irrepresentable_before": "Γ∞ before", "irrepresentable_after": "Γ∞ after"}
    adjusted = plain[plain["method"] == "MAP"]
    adjustment = adjusted.groupby("Design", observed=True)[["n_factors", *gammas]].median()
    return {
        "rates": f"{runs['run'].nunique()} runs a design.\n\n{markdown(rates, '.3f')}",
        "sizes": markdown(sizes, ".1f"),
        "adjustment": markdown(adjustment.rename(columns={"n_factors": "K̂"} | gammas), ".3g"),
        "robust": robustness(runs),
    }


def robustness(runs: pd.DataFrame) -> str:
    """The table that compares `factors.robust` with the default."""
    rows = {}
    for design, point in ROBUSTNESS.items():
        own = runs[runs["point"] == point.name]
        for estimate, suffix in {"plain": "", "robust": ", robust"}.items():
            by_map = own[own["method"] == f"MAP{suffix}"]
            rows[f"{design}, {estimate}"] = {
                "MAP": by_map["exact"].mean(),
                "FarmSelect": own.loc[own["method"] == f"FarmSelect{suffix}", "exact"].mean(),
                f"K̂ = {N_FACTORS}": (by_map["n_factors"] == N_FACTORS).mean(),
                "Angle": by_map["angle"].mean(),
                "Arrays set aside": by_map["set_aside"].mean(),
            }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Design")
    return f"{runs['run'].nunique()} runs a design.\n\n{markdown(table, '.2f')}"


def _without_robust(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[~runs["method"].isin(list(ROBUST))]


def markdown(table: pd.DataFrame, style: str) -> str:
    rows = [[str(table.index.name), *table.columns], ["---", *["---:"] * len(table.columns)]]
    rows += [[str(name), *(_cell(value, style) for value in row)] for name, row in table.iterrows()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: float, style: str) -> str:
    return "" if pd.isna(value) else format(value, style)


def main(folder: str, normal_means: str, *recovery: str) -> None:
    runs = pd.concat(map(pd.read_parquet, recovery), ignore_index=True)
    with drawing(), matplotlib.rc_context({"svg.hashsalt": "simulations", "svg.fonttype": "path"}):
        drawn = _without_robust(runs[runs["method"] != DANTZIG])
        for name, figure in figures(drawn, pd.read_parquet(normal_means)):
            with replacing(Path(folder, "images", f"simulation_{name}.svg")) as path:
                figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
    page, texts = PAGE.read_text(encoding="utf-8"), tables(runs)
    page = re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->",
        lambda place: f"<!-- {place[1]} -->\n{texts[place[1]]}\n<!-- /{place[1]} -->",
        page,
    )
    with replacing(Path(folder, PAGE.name)) as path:
        path.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
