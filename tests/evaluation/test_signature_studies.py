"""Studies whose subject is a published signature, or a file of them."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import false_discovery_control
from sklearn.metrics import roc_auc_score

from farmpipe.config.reading import read_config, validate_config
from farmpipe.core.errors import InputError
from farmpipe.stages.report import report
from tests.simulate import Simulation
from tests.study import TWO_GENES, Study

MEAN = {"name": "mine", "genes": ["g0", "g5", "g6"], "score": "mean"}
OTHER = {"name": "other", "expression": "other.tsv", "samples": "others.tsv"}
SETS = {"TRUE_UP": "g0", "TRUE_DN": "g1", "=ABSENT": "XIST"} | {
    f"noise {gene}": f"g{gene}\tg{gene + 1}" for gene in range(2, 22)
}


def study_of(folder, compare, effect=(1.5, -1.5), **keys):
    simulation = Simulation(n=150, p=30, **TWO_GENES | {"effect": effect})
    study = Study.of(folder, simulation=simulation, methods=[], compare=compare, **keys)
    Simulation(n=100, p=30, seed=1, **TWO_GENES).write(folder / "other.tsv", folder / "others.tsv")
    study.write("sets.gmt", "".join(f"{name}\t\t{genes}\n" for name, genes in SETS.items()))
    return study


def z_scores(genes):
    return genes.sub(genes.mean(axis=1), axis=0).div(genes.std(axis=1, ddof=0), axis=0)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signature")
    study = study_of(folder, [MEAN], validation=[OTHER], subgroups=["sex", "age"]).run_stages()
    report(**study.report_arguments())
    return study


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    entry = {"sets": "sets.gmt", "score": "mean"}
    return study_of(tmp_path_factory.mktemp("sets"), [entry]).run_stages()


def test_a_mean_is_that_of_the_z_scores_within_each_cohort(study):
    scores = study.table("scores", index_col="sample")
    for name, basis in ("expression", "all samples"), ("other", "validation"):
        expected = z_scores(study.frame(name).loc[MEAN["genes"]]).mean()
        assert list(scores.score[expected.index]) == pytest.approx(list(expected), abs=1e-5)
        assert set(scores.basis[expected.index]) == {basis}


def test_the_verdict_is_about_the_signature_and_follows_from_the_published_scores(study):
    verdict, scores = study.verdict, study.table("scores").query("cohort == 'training'")
    assert (verdict.primary, verdict.basis, verdict.finding) == ("mine", "all samples", True)
    assert verdict.estimate == pytest.approx(roc_auc_score(scores.observed, scores.score))
    assert sorted(verdict.genes) == MEAN["genes"] and list(verdict.validation) == ["other"]
    assert study.table("summary", index_col="method")["size"]["random_genes"] == 3


def test_a_mean_only_ranks(study):
    assert np.isnan(study.table("summary", index_col="method").log_loss["mine"])
    assert not study.model("mine").exists()


def test_each_level_of_a_subgroup_has_the_performance_of_its_own_samples(study):
    table, samples = study.table("subgroups", index_col="level"), study.frame("samples")
    score = study.table("scores", index_col="sample").score[samples.index]
    median = samples.age.median()
    for level, rows in ("F", samples.sex == "F"), (f"over {median:g}", samples.age > median):
        assert table.samples[level] == rows.sum()
        expected = roc_auc_score(samples.status[rows] == "ill", score[rows])
        assert table.auc[level] == pytest.approx(expected)


def test_a_cautious_validation_needs_more_patients(study):
    usual, cautious = study.verdict.validation_size, study.verdict.cautious_validation_size
    share = (study.frame("samples").status == "ill").mean()
    assert 10 < usual.samples < cautious.samples and usual.events == round(share * usual.samples)


def test_the_published_config_is_the_one_that_ran(study):
    published = yaml.safe_load((study.results / "config.yaml").read_text())
    ours, theirs = validate_config(published), read_config(study.folder)
    assert ours.model_dump() == theirs.model_dump()
    assert ours.is_primary_stated == theirs.is_primary_stated
    assert f"numpy=={np.__version__}" in (study.results / "requirements.txt").read_text().split()


def test_a_fixed_score_needs_no_splits_and_keeps_its_stated_direction(study, tmp_path):
    down = study_of(tmp_path, [MEAN | {"direction": "down"}], evaluation={"splits": 0})
    verdict = down.run_stages().verdict
    assert verdict.estimate == pytest.approx(1 - study.verdict.estimate)
    assert not verdict.finding and verdict.validation_size is None


def test_a_file_gives_a_row_for_each_signature_with_the_strongest_first(sets):
    ranking, genes = sets.table("ranking"), z_scores(sets.frame("expression"))
    ill = sets.frame("samples").status == "ill"
    assert len(ranking) == 21 and ranking.method[0] == sets.verdict.primary == "TRUE"
    assert ranking.estimate[0] == pytest.approx(roc_auc_score(ill, genes.T.g0 - genes.T.g1))
    assert list(ranking.q) == pytest.approx(false_discovery_control(ranking.p), 1e-6)
    assert sets.verdict.finding and sets.verdict.signatures.holding == ["TRUE"]
    assert any("=ABSENT" in note for note in sets.evaluation.facts["notes"])


def test_the_best_of_many_needs_its_q_value_unless_it_was_named_beforehand(tmp_path):
    study = study_of(tmp_path, [{"sets": "sets.gmt", "score": "mean"}], effect=(0.45, -0.45))
    best = study.run_stages().table("ranking").iloc[0]
    assert best.p < 0.05 < best.q and not study.verdict.finding
    study.set("primary", best.method)
    assert study.run_stages().verdict.finding


def test_another_studys_model_is_a_signature(tmp_path):
    first = Study.of(tmp_path, simulation=Simulation(n=80, p=30, seed=3, **TWO_GENES))
    first.set("evaluation.splits", 0)
    weights = first.run_stages().table("signature").set_index("gene").coefficient
    (tmp_path / "second").mkdir()
    second = study_of(tmp_path / "second", [{"name": "theirs", "genes": str(first.model("lasso"))}])
    scores = second.run_stages().evaluation.frame("scores").set_index("sample").score
    spreads = first.frame("expression").std(axis=1)[weights.index]
    expected = (weights / spreads) @ second.frame("expression").loc[weights.index]
    assert pd.concat([scores, expected], axis=1).corr().iloc[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"subgroups": ["status"]}, "the outcome itself"),
        ({"subgroups": ["arm"]}, "no column"),
        ({"primary": "TRUTH"}, "primary is TRUTH"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        study_of(tmp_path, [{"sets": "sets.gmt", "score": "mean"}], **keys).run_stages()


@pytest.mark.parametrize("effect", [0.4, 1.0])
def test_the_size_that_confirms_a_correlation_is_near_that_of_fishers_z(tmp_path, effect):
    simulation = Simulation(n=400, p=10, **TWO_GENES | {"effect": (effect, -effect)})
    keys = {"methods": [], "compare": [MEAN | {"genes": ["g0"]}], "evaluation": {"splits": 0}}
    verdict = Study.of(tmp_path, "continuous", simulation, **keys).run_stages().verdict
    textbook = ((1.960 + 0.842) / np.arctanh(verdict.estimate)) ** 2 + 3
    assert verdict.metric == "correlation"
    assert verdict.validation_size.samples == pytest.approx(textbook, rel=0.15)
