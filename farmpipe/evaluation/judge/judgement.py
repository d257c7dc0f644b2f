"""The one judge of scores, whether splits, whole cohorts or a validation cohort gave them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.fits.classes import CLASS
from farmpipe.evaluation.judge.added_value import added_to_score, added_value
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.judge.hurdles import gains_on_references, terms_to_add_to, weakest_addition
from farmpipe.evaluation.judge.ratios import (
    POOLED,
    Subgroups,
    q_values,
    ratio_table,
    subgroup_table,
)
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval
from farmpipe.evaluation.measures.predictions import stacked
from farmpipe.methods.base import Role
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.study_rows import StudyRows

_BASES = {"random splits": "splits", "left-out cohorts": "left out"}
"""The short names in the table `scores`."""


class Judgement(NamedTuple):
    tables: dict[str, pd.DataFrame]
    random_share: float | None
    reversed_rows: list[str]
    """The fixed scores that point the wrong way, apart from the sets of a file."""


def judge(
    held_out: HeldOut, rows: StudyRows, name: str, subgroups: Subgroups | None = None
) -> Judgement:
    """Set the methods against the references, each other, and the rows of `compare`.

    `rows` has only the genes that this cohort can use, and `name` is that of a single cohort.
    """
    primary, comparison = rows.primary, held_out.comparison
    scored = [m for m in rows.methods if m.role is not Role.REFERENCE and held_out.has(m.name)]
    shown = [m.name for m in scored if not m.of_sets or m.name == primary]
    trends = {row.name: _trend(held_out, row) for row in rows.compared if held_out.has(row.name)}
    wrong_way = [row for row in rows.fixed if trends.get(row.name, 0) < 0]
    others = [row for row in rows.compared if row.name != primary]
    tables = {
        **gains_alone(held_out, rows),
        "compare": pd.DataFrame(
            _contrast(held_out, primary, row, row in wrong_way) for row in others
        ),
        "ratios": ratio_table(held_out, [method.name for method in scored], name),
        "subgroups": subgroup_table(held_out, shown, subgroups or {}),
        "scores": stacked("method", {m.name: _scores(held_out, m.name, name) for m in scored}),
    }
    strongest_first = sorted(
        rows.compared, key=lambda row: -np.fmax(trends.get(row.name, np.nan), -np.inf)
    )
    tables["ranking"] = _ranking(held_out, strongest_first, tables, name)
    if primary in comparison.values and held_out.basis != "all samples":
        tables["alternatives"] = comparison.alternatives(held_out.methods, primary)
    share = held_out.of(primary).random_share(primary) if held_out.has(primary) else None
    return Judgement(tables, share, [row.name for row in wrong_way if row.name in shown])


def gains_alone(held_out: HeldOut, rows: StudyRows) -> dict[str, pd.DataFrame]:
    """Return the tables `verdicts` and `differences`. Sets are too many for each pair of them."""
    sets = {method.name for method in rows.methods if method.of_sets} - {rows.primary}
    return {
        "verdicts": gains_on_references(held_out, rows.primary),
        "differences": held_out.comparison.differences(sets),
    }


def _trend(held_out: HeldOut, row: Comparator) -> float:
    """Return the z of the row's score, given the covariates."""
    origin = held_out.of(row.name)
    return added_value(origin.predictions[row.name], origin.data, origin.inflation).z


def _counts(row: Comparator) -> dict[str, object]:
    missing = len(row.listed) - len(row.measured)
    return {"method": row.name, "genes_listed": len(row.listed), "genes_missing": missing}


def _contrast(
    held_out: HeldOut, primary: str, row: Comparator, is_reversed: bool
) -> dict[str, object]:
    """Return a comparator's row of the table `compare`."""
    both, name = held_out.of(primary, row.name), row.name
    gain, effect, p, adds = UNDEFINED, UNDEFINED, np.nan, False
    if {primary, name} <= both.predictions.keys():
        gain = both.comparison.gain(primary, name)
    if held_out.has(primary) and held_out.has(name):
        ours, theirs = (held_out.of(method).predictions[method] for method in (primary, name))
        effect, test = added_to_score(ours, theirs, held_out.data, held_out.of(primary).inflation)
        p, adds = test.p, test.adds()
    return _counts(row) | {
        "metric": both.comparison.metrics[0],
        **gain.named("gain"),
        **effect.named("effect"),
        "p": p,
        "adds": adds,
        "missing": ", ".join(gene.name for gene in row.listed if not gene.rows),
        "reversed": is_reversed,
    }


def _ranking(
    held_out: HeldOut, compared: Sequence[Comparator], tables: dict[str, pd.DataFrame], name: str
) -> pd.DataFrame:
    """Return each row of `compare` by itself, with one p-value that is corrected for the others.

    That p is the largest of its ratio's and of its additions to the covariates and the hurdles.
    """
    if not compared:
        return pd.DataFrame()
    overall, verdicts = _overall_ratios(tables["ratios"], held_out, name), tables["verdicts"]
    failed, rows = set(verdicts["method"][~verdicts["clears"]]), []
    given = terms_to_add_to(held_out.data)
    for row in compared:
        origin, estimate, p, holds = held_out.of(row.name), UNDEFINED, np.nan, False
        metric = origin.comparison.metrics[0]
        ratio, ratio_p = overall.get(row.name, (UNDEFINED, np.nan))
        if held_out.has(row.name):
            estimate = origin.comparison.summarise(row.name)[metric]
            weakest = weakest_addition(origin, row.name, given)
            p, holds = np.fmax(weakest.p, ratio_p), weakest.z > 0 and row.name not in failed
        rows.append(
            _counts(row)
            | {"metric": metric, **estimate._asdict(), **ratio.named("ratio"), "p": p}
            | {"holds": holds}
        )
    table = pd.DataFrame(rows)
    table.insert(len(table.columns) - 1, "q", q_values(table["p"]))
    return table.assign(holds=table["holds"] & (table["q"] < ALPHA))


def _overall_ratios(
    ratios: pd.DataFrame, held_out: HeldOut, name: str
) -> dict[str, tuple[Interval, float]]:
    """Return each method's pooled ratio and its p, adjusted if it can be. Classes have no one."""
    if ratios.empty or CLASS in ratios:
        return {}
    cohort, adjusted = POOLED if held_out.cohort.cohort_names else name, ratios["adjusted"].any()
    rows = ratios[(ratios["cohort"] == cohort) & (ratios["adjusted"] == adjusted)]
    return {
        row["method"]: (Interval(row["ratio"], row["low"], row["high"]), row["p"])
        for row in rows.to_dict("records")
    }


def _scores(held_out: HeldOut, method: str, name: str) -> pd.DataFrame:
    """Return one score a sample, which on the splits is its mean over those that held it out."""
    origin, cohort = held_out.of(method), held_out.cohort
    predictions = origin.predictions[method]
    samples, outcome = predictions.samples, cohort.data.outcome.take(predictions.samples)
    cohorts = name if outcome.cohorts is None else np.array(cohort.cohort_names)[outcome.cohorts]
    basis = held_out.basis if held_out.basis == "validation" else origin.basis
    parts = [
        pd.DataFrame(
            {
                "sample": np.array(cohort.samples, dtype=object)[samples],
                "cohort": cohorts,
                "basis": _BASES.get(basis, basis),
                "score": scored.by_sample(scored.score),
                "gene_score": scored.by_sample(scored.gene_score),
                **outcome.columns(),
            }
        )
        for scored in predictions.by_target()
    ]
    if classes := outcome.scored_classes:
        return stacked(CLASS, dict(zip(classes, parts, strict=True)))
    return parts[0]
