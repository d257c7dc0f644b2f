from dataclasses import replace

import numpy as np
import pytest

from farmpipe.core.outcomes import Binary, Continuous
from farmpipe.methods.map.patients import design_effects
from tests.methods.map.fits import correlated, fit_map, training_of
from tests.simulate import KINDS, dataset, simulate


def effects_of(outcome, groups):
    genes = np.random.default_rng(0).normal(size=(5, len(outcome)))
    return design_effects(training_of(dataset(outcome, genes, groups=np.array(groups))))


def test_replicates_count_once_and_a_tumour_with_its_normal_counts_twice():
    classes = Binary(np.array([1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0], dtype=float))
    effects = effects_of(classes, [0, 0, 0, 1, 2, 2, 3, 3, 4, 4, 4, 4])
    assert effects == pytest.approx([3, 3, 3, 1, 1, 1, 2, 2, 2, 2, 2, 2])


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_repeated_measurements_have_kishs_design_effect(correlation):
    rng, patients = np.random.default_rng(0), np.arange(4000) // 4
    shared, apart = rng.normal(size=1000)[patients], rng.normal(size=4000)
    values = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * apart
    assert effects_of(Continuous(values), patients) == pytest.approx(1 + 3 * correlation, abs=0.12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("settings", [{}, {"g": "hyper"}, {"prior": "bic"}])
def test_copies_of_every_patient_leave_the_posterior_as_it_is(kind, settings):
    data = correlated(kind, 0)
    copied = replace(data, groups=np.arange(60)).take(np.tile(np.arange(60), 4))
    once, four_times = fit_map(data, **settings), fit_map(copied, **settings)
    assert four_times.selected.tolist() == once.selected.tolist()
    assert four_times.coefficients == pytest.approx(once.coefficients, rel=1e-3)
    odds = [fit.tables()["posterior_by_size"]["log_posterior"][:2] for fit in (once, four_times)]
    assert odds[1] == pytest.approx(odds[0], rel=1e-3)
    assert four_times.tables()["patients"]["effective_samples"] == pytest.approx([60])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", ["stepwise", "ssvs"])
def test_replicates_make_no_noise_gene_look_certain(kind, search):
    patients = np.arange(120) // 4
    data = simulate(kind, n=30, p=300, effect=0).take(patients)
    noise = 0.05 * np.random.default_rng(0).normal(size=data.expression.shape)
    data = dataset(data.outcome, data.expression + noise, groups=patients)
    assert not len(fit_map(data, 2, search=search, steps=200).selected)
    assert len(fit_map(replace(data, groups=None), 2).selected)
