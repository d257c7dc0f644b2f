"""Ratios per SD, their pooling and the test of interaction, against R's survival and metafor."""

import numpy as np
import pytest

from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.core.outcomes import Binary, Survival
from farmpipe.evaluation.judge.ratios import ratio_table, subgroup_table
from farmpipe.evaluation.origins.cohort_scores import on_all_samples
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.study_rows import Design
from simulations.calibration.studies import config_of
from tests.evaluation.stored_results import stored, survival_table
from tests.simulate import dataset, pooled_cohort

TABLE, R = survival_table(), stored("ratios_r.tsv")
OUTCOMES = {
    "survival": Survival(TABLE["event"], TABLE["time"], horizon=4.0),
    "binary": Binary(TABLE["event"]),
}
ARM = {"arm": {"0": np.arange(80) % 2 == 0, "1": np.arange(80) % 2 == 1}}


def scored(kind, covariates=None):
    """The table's score as a signature of one gene. Cohort B measures it in another unit."""
    genes = np.array([TABLE["score"], *np.random.default_rng(0).normal(size=(5, 80))])
    genes[:, 45:] = 3 * genes[:, 45:] + 2
    data = dataset(OUTCOMES[kind], genes, covariates)
    cohort = pooled_cohort([data.take(np.arange(45)), data.take(np.arange(45, 80))])
    config = config_of({"methods": [], "compare": [{"name": "score", "genes": {"g0": 1}}]}, 0)
    lists = {"score": GeneLists(signatures={"score": (ListedGene("g0", (0,), 1.0),)})}
    scorer = FixedScores(cohort.data)
    rows = Design.of(config).with_signatures(lists).among(scorer.usable)
    return on_all_samples(cohort, rows, scorer, seed=1).held_out("")


@pytest.mark.parametrize("kind", OUTCOMES)
def test_ratios_in_each_cohort_and_pooled_are_those_of_r(kind):
    held_out = scored(kind, np.array([TABLE["age"], TABLE["stage"]]))
    table = ratio_table(held_out, ["score"], "training")
    assert list(table.cohort) == ["A", "B", "pooled"] * 2
    for adjusted, name in (False, kind), (True, f"{kind}_adjusted"):
        found = table[table.adjusted == adjusted][["ratio", "low", "high", "p"]]
        assert found.to_numpy().ravel() == pytest.approx(R[name], 1e-4)


def test_the_interaction_is_that_of_a_product_term_in_r():
    table = subgroup_table(scored("survival"), ["score"], ARM)
    assert list(table.ratio) == pytest.approx(R["arm_ratio"], 1e-4)
    assert table.interaction_p[0] == pytest.approx(R["product_p"][0], 1e-4)
    assert table.interaction_p[0] == pytest.approx(R["heterogeneity_p"][0], 1e-4)


def test_an_interaction_is_corrected_for_the_number_of_columns():
    halves = {"half": {"first": np.arange(80) < 40, "second": np.arange(80) >= 40}}
    table = subgroup_table(scored("survival"), ["score"], ARM | halves)
    assert table.interaction_p[0] == pytest.approx(min(2 * R["product_p"][0], 1), 1e-4)
