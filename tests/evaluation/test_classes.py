import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Multiclass
from farmpipe.evaluation.measures.metrics import METRICS, SampleSize, measure
from farmpipe.evaluation.splits import Splitter
from farmpipe.inference.permutation import permutation_p
from tests.report.pages import Page, number
from tests.simulate import CLASSES, Simulation, dataset, splitting
from tests.study import Study

MARKED = Simulation(n=150, p=50, factors=1, effect=3.0, loaded=False, subtypes=True, covariates=1)
PROBABILITIES = [f"probability_{name}" for name in CLASSES]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    study = Study.of(
        tmp_path_factory.mktemp("classes"),
        "multiclass",
        replace(MARKED, n=210, groups=180),
        data={"subset": {"site": "A"}},
        methods=["panel", "lasso", "map"],
        panel={"size": 6},
        covariates=["age"],
        group="patient",
        evaluation={"splits": 6},
        compare=[{"name": "given", "genes": {"g0": 1, "g1": -1}}],
        validation=[{"name": "second", "subset": {"site": "B"}}],
    )
    study.set("gene_sets", study.write("sets.gmt", [["five", "", *(f"g{i}" for i in range(15))]]))
    return Page(study.run_stages(), drawn=True)


def by_scikit_learn(rows, called):
    return {
        "auc": metrics.roc_auc_score(rows.observed, rows[PROBABILITIES], multi_class="ovr"),
        "balanced_accuracy": metrics.balanced_accuracy_score(rows.observed, rows[called]),
        "accuracy": metrics.accuracy_score(rows.observed, rows[called]),
        "log_loss": metrics.log_loss(rows.observed, rows[PROBABILITIES]),
    }


def test_the_summary_has_the_metrics_of_the_stored_predictions(page):
    summary, held_out = page.study.table("summary", index_col=0), page.study.predictions
    for name in ("panel", "lasso", "given"):
        splits = held_out[held_out.method == name].groupby("split")
        expected = pd.DataFrame([by_scikit_learn(rows, "predicted") for _, rows in splits]).mean()
        assert summary.loc[name, expected.index].to_dict() == pytest.approx(expected.to_dict())
    assert summary.auc["baseline"] == 0.5
    assert summary.auc["random_genes"] < 0.8 < summary.auc["panel"]


def test_each_class_has_its_auc_and_sensitivity_and_the_confusion_counts_a_sample_once(page):
    held_out = page.study.predictions.query("method == 'panel'")
    each = page.study.table("by_class").query("method == 'panel'").set_index("class")
    for name in CLASSES:
        aucs = [
            metrics.roc_auc_score(rows.observed == name, rows[f"probability_{name}"])
            for _, rows in held_out.groupby("split")
        ]
        assert each.auc[name] == pytest.approx(np.mean(aucs))
        own = held_out[held_out.observed == name]
        assert each.sensitivity[name] == pytest.approx((own.predicted == name).mean())
        assert each.auc_low[name] < each.auc[name] < each.auc_high[name]
    shares = metrics.confusion_matrix(held_out.observed, held_out.predicted, normalize="true")
    expected = shares * held_out.groupby("observed")["sample"].nunique().to_numpy()[:, None]
    confusion = page.study.table("confusion").query("method == 'panel'")
    assert confusion.samples.tolist() == pytest.approx(expected.ravel())


def test_a_validation_cohort_confirms_with_the_metrics_of_its_predictions(page):
    rows = page.study.table("validation/second/predictions").query("method == 'panel'")
    summary = page.study.table("validation/second/summary", index_col=0)
    expected = by_scikit_learn(rows, "class")
    assert summary.loc["panel", list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    verdict = json.loads((page.folder / "verdict.json").read_text())
    assert (verdict["finding"], verdict["validation"]) == (True, {"second": "confirmed"})


def test_the_evidence_and_the_signatures_name_each_gene_for_its_own_class(page):
    genes = page.study.table("genes").dropna(subset="credible_set")
    rising = genes[genes.direction == "up"]
    assert dict(zip(rising["class"], rising.gene, strict=True)) == dict(
        zip(CLASSES, ["g0", "g1", "g2"], strict=True)
    )
    signature = page.study.table("signature").query("method == 'map'")
    strongest = signature.loc[signature.groupby("class").coefficient.idxmax()]
    assert strongest.gene.tolist() == ["g0", "g1", "g2"]


def test_the_published_weights_give_the_probabilities_of_predict(page, tmp_path):
    study, output = page.study, tmp_path / "predicted.tsv"
    files = [study.folder / name for name in ("expression.tsv", "samples.tsv")]
    predict(study.results / "models/panel.parquet", files[0], files[1:], output)
    predicted = pd.read_csv(output, sep="\t", index_col="sample")
    weights = study.table("panel").pivot(index="term", columns="class", values="weight")
    values = study.frame("expression").T.join(study.frame("samples").age)
    scores = values.assign(**{"(intercept)": 1})[weights.index] @ weights
    expected = expit(scores).div(expit(scores).sum(axis=1), axis=0)
    assert predicted[PROBABILITIES].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert predicted["class"].tolist() == expected.idxmax(axis=1).tolist()


def test_the_page_shows_every_class(page):
    assert "3 classes" in page.answer
    accuracy = page.study.table("summary", index_col="method").accuracy["panel"]
    assert f"was right in {accuracy:.0%} of the samples" in page.answer
    each = page.study.table("by_class").query("method == 'panel'")
    shown = page.table("Panel + covariates: each class")
    assert [number(shown[name]["AUC"]) for name in CLASSES] == pytest.approx(
        list(each.auc), abs=6e-3
    )
    assert page.rows("Panel + covariates: confusion matrix")[0] == ["True class", *CLASSES]
    assert set(CLASSES) <= set(page.labels("heat_map"))


def test_left_out_cohorts_rank_each_class_though_one_cohort_has_all_of_a_class(tmp_path):
    options = {"n": 60, "effect": 3.0, "loaded": False, "subtypes": True}
    study = Study.pooling(tmp_path, "multiclass", **options)
    study.set("evaluation.splits", 3)
    for name in "ab":
        table = study.frame(f"{name}_samples")
        study.rewrite(f"{name}_samples", table[table.subtype != "her2"])
    page = Page(study.run_stages())
    aucs = study.table("by_cohort").query("method == 'lasso'").set_index("cohort").auc
    assert min(aucs["a"], aucs["b"]) > 0.8 > aucs["c"] > 0.6
    assert "Only c has the class her2" in page.answer


def test_a_study_without_splits_has_its_classes_and_no_claim(tmp_path):
    page = Page.of(tmp_path, "multiclass", MARKED, evaluation={"splits": 0})
    assert "accuracy" not in page.answer
    assert set(page.study.table("signature")["class"]) == set(CLASSES)


def classes(*sizes):
    value = np.repeat(np.arange(len(sizes), dtype=float), sizes)
    return Multiclass(value, [f"c{code}" for code in range(len(sizes))])


def test_every_split_holds_out_each_class_in_proportion():
    outcome = classes(60, 25, 10, 5)
    test = Splitter(dataset(outcome), splitting(test_size=12)).split(0).test
    assert np.bincount(outcome.value[test].astype(int)).tolist() == [7, 3, 1, 1]


def test_the_default_share_holds_out_one_of_each_of_many_small_classes():
    outcome = classes(*[5] * 12)
    test = Splitter(dataset(outcome), splitting()).split(0).test
    assert np.bincount(outcome.value[test].astype(int)).tolist() == [1] * 12
    with pytest.raises(InputError, match="each of the 12 classes needs one"):
        Splitter(dataset(outcome), splitting(test_size=11))


def test_patients_with_a_sample_of_every_class_count_for_each():
    """Two classes of the same 14 patients: Wilcoxon's variance is (m + n + 1) / 12mn."""
    paired = dataset(classes(14, 14, 0), groups=np.tile(np.arange(14), 2))
    size = SampleSize.of(paired, np.ones(28, dtype=bool))
    assert METRICS["auc"].variance(np.array(0.5), size) == pytest.approx(29 / (12 * 14 * 14))


@pytest.mark.parametrize("sizes", [(20, 20, 20), (60, 25, 10, 5), (12,) * 6])
def test_the_least_variance_of_the_mean_auc_is_that_of_random_probabilities(sizes):
    outcome, rng = classes(*sizes), np.random.default_rng(0)
    truth, drawn = outcome.truth(outcome), rng.dirichlet([1] * len(sizes), (400, len(outcome)))
    aucs = [measure(outcome, truth, own, own, metrics=["auc"])["auc"][0] for own in drawn]
    size = SampleSize.of(dataset(outcome), np.ones(len(outcome), dtype=bool))
    assert 0.85 < METRICS["auc"].variance(np.array(0.5), size) / np.var(aucs) < 1.4


def test_the_permutation_test_of_several_scores_keeps_its_level_and_finds_a_signal():
    outcome, rng = classes(20, 8, 5), np.random.default_rng(0)
    alone, none = np.arange(33), np.empty((0, 33))
    p = np.array(
        [permutation_p(own, outcome, alone, none, 0) for own in rng.normal(size=(150, 33, 3))]
    )
    assert np.mean(p < 0.1) == pytest.approx(0.1, abs=0.05)
    signal = 1.5 * np.eye(3)[outcome.value.astype(int)] + rng.normal(size=(33, 3))
    assert permutation_p(signal, outcome, alone, none, 0) < 0.005


def test_a_cohort_is_counted_by_its_smallest_class_that_can_tell():
    counts = [classes(*sizes).rarest(None).number for sizes in [(30, 9, 6), (30, 9, 2), (30, 3, 0)]]
    assert counts == [6, 9, 3]
