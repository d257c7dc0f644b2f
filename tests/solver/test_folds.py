import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary
from farmpipe.solver.folds import draw_folds


def classes(positives, n):
    return Binary((np.arange(n) < positives).astype(float))


@pytest.mark.parametrize("seed", range(5))
def test_each_sample_is_held_out_once_and_the_classes_are_spread_evenly(seed):
    outcome = classes(23, 101)
    train, held_out = draw_folds(outcome, None, 10, np.random.default_rng(seed))
    assert (held_out.sum(axis=0) == 1).all() and (train == ~held_out).all()
    assert set(held_out @ outcome.value) == {2, 3} and set(held_out.sum(axis=1)) == {10, 11}


@pytest.mark.parametrize("seed", range(20))
def test_groups_stay_whole_and_every_fold_trains_on_both_classes(seed):
    rng = np.random.default_rng(seed)
    outcome, groups = classes(rng.integers(4, 40), 90), 7 * rng.integers(0, 40, 90)
    train, held_out = draw_folds(outcome, groups, 10, rng)
    assert (held_out.sum(axis=0) == 1).all()
    for inside, outside in zip(train, held_out, strict=True):
        assert not set(groups[inside]) & set(groups[outside])
        assert set(outcome.value[inside]) == {0, 1}
    assert np.ptp(held_out @ outcome.value) <= 3


def test_few_events_give_fewer_folds_and_one_is_refused_with_the_counts():
    rng = np.random.default_rng(0)
    assert len(draw_folds(classes(4, 50), None, 10, rng).train) == 4
    with pytest.raises(InputError, match="positive samples: 1; negative samples: 49"):
        draw_folds(classes(1, 50), None, 10, rng)
