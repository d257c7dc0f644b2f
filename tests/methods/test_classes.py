import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from farmpipe.core.gene_lists import GeneLists
from farmpipe.methods.compared.rows import Estimator
from farmpipe.methods.panel.imitation import Imitation
from farmpipe.methods.panel.joint import JointImitation
from farmpipe.methods.penalised import tune_together
from farmpipe.methods.run import train
from farmpipe.solver.cross_validation import Search
from tests.simulate import (
    METHODS,
    default_folds,
    in_batches,
    method,
    prepared,
    simulate,
    trained,
    with_classes,
)
from tests.study import QUICK

JOINT = ("panel", "lasso", "elastic_net")
MARKED = {"n": 120, "p": 60, "factors": 1, "effect": 3.0, "loaded": False}


def marked(**options):
    """Three classes, raised by the genes 0, 1 and 2."""
    return simulate("multiclass", **MARKED | options)


@pytest.mark.parametrize("name", [name for name in METHODS if name not in JOINT])
@pytest.mark.parametrize("batches", [1, 3])
def test_each_class_has_the_score_of_its_own_fit_against_the_rest(name, batches):
    data, new = marked(covariates=2), marked(covariates=2, seed=1)
    if batches > 1:
        data, new = in_batches(data, batches), in_batches(new, batches)
    together = trained(name, data, **QUICK).breakdown(new)
    apart = [trained(name, part, **QUICK).breakdown(new) for part in data.by_target()]
    for column in ("score", "gene_score"):
        expected = np.column_stack([part[column] for part in apart])
        assert together[column] == pytest.approx(expected, abs=1e-8)
    each = expit(together["score"])
    assert together["predicted"] == pytest.approx(each / each.sum(axis=1, keepdims=True))


def test_the_lasso_takes_the_step_of_the_least_multinomial_loss_of_its_folds():
    training = prepared("lasso", marked())
    targets = training.by_target()
    paths = tune_together(targets, default_folds, "lasso", Search(patience=None))
    for part, path in zip(targets, paths, strict=True):
        losses = [log_loss(part.outcome.value, expit(score)) for score in path.unseen.T[:40]]
        assert 2 * np.array(losses) == pytest.approx(path.loss[:40], rel=1e-5)
    each = expit(np.array([path.unseen for path in paths]).T)
    losses = [
        log_loss(training.data.outcome.value, part / part.sum(1, keepdims=True)) for part in each
    ]
    assert [path.best for path in paths] == [np.argmin(losses)] * 3


def test_one_panel_serves_all_classes_and_each_of_its_scores_ignores_a_sample_offset():
    result, new = trained("panel", marked(), panel={"size": 6}, **QUICK), marked(seed=1, n=400)
    model = result.model
    assert model.weights.shape == (6, 3)
    assert {0, 1, 2} <= set(result.selected)
    assert model.sums_to_zero
    assert model.weights.sum(axis=0) == pytest.approx(0, abs=1e-9)
    predicted = result.breakdown(new)["predicted"]
    assert roc_auc_score(new.outcome.value, predicted, multi_class="ovr") > 0.88
    assert [len(result.by_size[size].selected) for size in (2, 5, 12)] == [2, 5, 12]


def test_the_panel_of_several_classes_obeys_its_lists():
    lists = GeneLists(include=((40,),), exclude=(0,))
    panel = method("panel", panel={"size": 5}, **QUICK).model_copy(update={"lists": lists})
    selected = set(train(panel, marked()).selected)
    assert (40 in selected, 0 in selected, len(selected)) == (True, False, 5)


def test_the_shared_genes_are_those_of_a_brute_force_search_on_the_summed_objective():
    training, rng = prepared("panel", simulate(p=30)), np.random.default_rng(0)
    genes, none = training.candidates, np.empty((0, 80))
    parts = [
        Imitation(genes, rng.normal(size=30) @ genes, none, ridge, np.zeros(30), np.ones(30))
        for ridge in rng.uniform(5, 50, (3, 30))
    ]

    def objective(chosen):
        total = 0
        for part in parts:
            design = np.hstack([genes[chosen], np.diag(np.sqrt(part.ridge[chosen]))])
            target = np.append(part.target / np.linalg.norm(part.target), np.zeros(len(chosen)))
            total += np.linalg.lstsq(design.T, target)[1][0]
        return total

    expected = []
    for _ in range(6):
        others = [gene for gene in range(30) if gene not in expected]
        expected.append(min(others, key=lambda gene: objective([*expected, gene])))
    assert JointImitation(parts).forward_selection(np.ones(30, bool), 6).tolist() == expected


@pytest.mark.parametrize("first", [2, 5, 9])
def test_the_first_genes_of_a_path_are_counted_over_all_classes(first):
    result = trained("lasso", marked(), evaluation={"first": first}, **QUICK)
    assert first - 2 <= len(result.by_size[first].selected) <= first


@pytest.mark.parametrize("name", ["lasso", "map", "blend", "panel"])
def test_a_class_that_training_lacks_gets_no_gene_and_no_sample(name):
    data = marked()
    data = with_classes(data, np.minimum(data.outcome.value, 1))
    result = trained(name, data, **QUICK)
    assert result.model.weights[:, 2] == pytest.approx(0, abs=1e-12)
    assert result.breakdown(marked(seed=1))["predicted"][:, 2].max() < 1e-3


def estimator(path, **params):
    return Estimator(name="own", label="own", estimator=path, params=params, seed=1)


def test_a_compared_estimator_learns_the_classes_in_its_own_way():
    data, new = marked(), marked(seed=1)
    result = train(estimator("sklearn.linear_model.LogisticRegression"), data)
    mean, sd = data.expression.mean(axis=1), data.expression.std(axis=1)
    direct = LogisticRegression().fit((data.expression.T - mean) / sd, data.outcome.value)
    expected = direct.predict_proba((new.expression.T - mean) / sd)
    assert result.breakdown(new)["predicted"] == pytest.approx(expected, abs=2e-3)


def test_a_compared_estimator_without_probabilities_is_given_some():
    data, new = marked(p=10), marked(p=10, seed=1)
    predicted = train(estimator("sklearn.svm.LinearSVC"), data).breakdown(new)["predicted"]
    assert roc_auc_score(new.outcome.value, predicted, multi_class="ovr") > 0.85
    assert new.outcome.value.mean() == pytest.approx(predicted.mean(0) @ [0, 1, 2], abs=0.2)
