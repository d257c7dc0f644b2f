import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.splits import Splitter
from farmpipe.solver.folds import fold_count
from tests.simulate import dataset, splitting


def sizes(data, splits=100, **evaluation):
    scheme = RandomSplits(data, splitting(**evaluation), splits)
    return scheme.n_train, scheme.n_test


def survival(event, groups=None):
    return dataset(Survival(event, np.ones(len(event)), horizon=1.0), groups=groups)


def classes(positives, negatives, groups=None):
    return dataset(Binary(np.repeat([1.0, 0.0], [positives, negatives])), groups=groups)


@pytest.mark.parametrize("stratify", [True, False])
def test_the_published_size_splits_200_to_46(stratify):
    splitter = Splitter(classes(56, 190), splitting(stratify=stratify))
    positives = set()
    for index in range(30):
        train, test = splitter.split(index)
        assert (len(train), len(test)) == (200, 46)
        assert sorted([*train, *test]) == list(range(246))
        positives.add(int((test < 56).sum()))
    assert (positives == {10}) if stratify else (len(positives) > 3)


def test_a_split_depends_on_the_seed_and_its_index_alone():
    data = classes(20, 30)
    many = Splitter(data, splitting(splits=500))
    seventh = [many.split(index) for index in range(8)][-1].test.tolist()
    assert Splitter(data, splitting()).split(7).test.tolist() == seventh
    assert many.split(6).test.tolist() != seventh
    assert Splitter(data, splitting(seed=2)).split(7).test.tolist() != seventh


def test_every_sample_is_held_out_about_equally_often():
    splitter = Splitter(classes(20, 20), splitting(test_size=10))
    shares = np.bincount(np.concatenate([splitter.split(i).test for i in range(1000)])) / 1000
    assert shares == pytest.approx(np.full(40, 0.25), abs=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_groups_stay_whole_and_classes_stay_in_proportion(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(rng.permutation(60) * 3, rng.integers(1, 5, 60))
    by_group = rng.random(180)[groups] if seed % 2 else rng.random(len(groups))
    value = 1.0 * (by_group < 0.3)
    splitter = Splitter(dataset(Binary(value), groups=groups), splitting(seed=seed))
    for index in range(10):
        train, test = splitter.split(index)
        assert not set(groups[train]) & set(groups[test])
        for level in (0, 1):
            assert abs((value[test] == level).sum() - 0.187 * (value == level).sum()) <= 3


def test_groups_larger_than_the_test_size_are_held_out_one_at_a_time():
    data = dataset(Binary(np.tile([0.0, 1.0], 40)), groups=np.arange(80) // 20)
    splitter = Splitter(data, splitting(test_size=4))
    assert {tuple(splitter.split(index).test[[0, -1]]) for index in range(40)} == {
        (0, 19),
        (20, 39),
        (40, 59),
        (60, 79),
    }


def small_cohorts(seed):
    """A hundred cohorts of 4 to 29 samples, many of them too small to split."""
    rng = np.random.default_rng(seed)
    for _ in range(100):
        n = rng.integers(4, 30)
        groups = rng.integers(0, n // 2 + 1, n) if seed % 2 else None
        value = 1.0 * (rng.random(n) < rng.random())
        kinds = dataset(Binary(value), groups=groups), dataset(Continuous(value), groups=groups)
        yield (*kinds, survival(value, groups))[seed % 3]


def refusal(data, settings):
    try:
        RandomSplits(data, settings, 10)
    except InputError as error:
        return str(error)
    return None


@pytest.mark.parametrize("seed", range(60))
def test_a_cohort_that_passes_the_check_can_be_cross_validated(seed):
    settings = splitting(stratify=seed % 5 > 0)
    data = next(data for data in small_cohorts(seed) if not refusal(data, settings))
    scheme = RandomSplits(data, settings, 10)
    assert scheme.n_train + scheme.n_test == len(data) and len(scheme.splits) == 10
    for split in scheme.splits:
        training = data.take(split.train)
        assert fold_count(training.outcome, training.groups, 10) >= 3


@pytest.mark.parametrize("seed", range(30))
def test_every_refusal_of_a_small_cohort_names_the_key_to_change(seed):
    settings = splitting(stratify=seed % 5 > 0)
    refusals = (refusal(data, settings) for data in small_cohorts(seed))
    assert "evaluation.test_size" in next(filter(None, refusals))


def test_a_survival_cohort_without_censoring_is_split():
    assert sizes(survival(np.ones(50))) == (41, 9)


@pytest.mark.parametrize(
    ("data", "evaluation", "message"),
    [
        (classes(3, 40), {}, "positive samples.*has 3, holding out 8 of 43 samples leaves 2"),
        (classes(12, 40, np.arange(52) // 4), {}, "has 12 in 3 groups.*leaves 2 of these groups"),
        (classes(20, 20), {"test_size": 40}, "holds out 40 of the 40 samples"),
        (classes(20, 20), {"test_size": 1}, "holds out 1 of the 40 samples"),
        (classes(4, 900), {"test_size": 2, "stratify": False, "splits": 3}, "Only 0 of 3 splits"),
        (survival(1.0 * (np.arange(50) < 2)), {}, "with an event.*has 2"),
    ],
)
def test_an_impossible_split_is_refused_with_the_counts(data, evaluation, message):
    with pytest.raises(InputError, match=message):
        sizes(data, **evaluation)
