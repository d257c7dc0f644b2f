from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from tests.commands.assays import frame, own_genes, qpcr
from tests.simulate import CLASSES, Simulation, platforms, pooled_cohort

MARKED = Simulation(n=150, p=50, factors=1, effect=3.0, loaded=False)
PROBABILITIES = [f"probability_{name}" for name in CLASSES]


def new_samples(n=60):
    return replace(MARKED, n=n, seed=3).cohort("multiclass")


def labels(source):
    return pd.DataFrame({"subtype": source.data.outcome.columns()["observed"]}, source.samples)


@pytest.fixture
def model(bench):
    return bench.freeze(MARKED.cohort("multiclass"))


def test_each_sample_gets_the_same_answer_alone_and_among_its_own_class(bench, model):
    new = new_samples()
    everyone = bench.predict(model, frame(new))
    assert list(everyone.columns[:4]) == ["class", *PROBABILITIES]
    assert (everyone["class"] == labels(new).subtype).mean() > 0.7
    for samples in everyone.index[:1], everyone.index[everyone["class"] == "her2"]:
        alone = bench.predict(model, frame(new)[samples])
        pd.testing.assert_frame_equal(alone, everyone.loc[samples])


def test_bridging_samples_carry_every_class_to_qpcr(bench, model):
    values = own_genes(model, new_samples())
    old, cycles = bench.predict(model, values), qpcr(values, noise=0.01)
    bridge = values.columns[:30]
    moved = bench.calibrate(model, cycles[bridge], old.loc[bridge], scale="ct")
    assert (bench.predict(moved, cycles)[PROBABILITIES] - old[PROBABILITIES]).abs().max(
        axis=None
    ) < 0.1


def test_outcomes_give_a_pooled_model_the_stated_shares(bench):
    parts = platforms("multiclass", (80, 70, 150), effect=(3.0, 3.0, 3.0))
    model, new = bench.freeze(pooled_cohort(parts[:2])), pooled_cohort(parts[2:])
    assert list(bench.predict(model, frame(new))) == [
        *(f"score_{name}" for name in CLASSES),
        "calibration",
        "model",
    ]
    known = {"samples": labels(new), "outcome": {"column": "subtype"}}
    stated = "basal=0.6,her2=0.1,luminal=0.3"
    predicted = bench.predict(
        bench.calibrate(model, frame(new), **known, prevalence=stated), frame(new)
    )
    by_class = predicted[PROBABILITIES].groupby(labels(new).subtype).mean()
    assert np.array([0.6, 0.1, 0.3]) @ by_class.to_numpy() == pytest.approx(
        [0.6, 0.1, 0.3], abs=1e-4
    )
    with pytest.raises(InputError, match=r"share of each class.*basal=0.333,her2"):
        bench.calibrate(model, frame(new), **known, prevalence="0.2")
    shuffled = known | {"samples": labels(new).set_axis(np.roll(new.samples, 1))}
    with pytest.raises(InputError, match="agreement is too poor"):
        bench.calibrate(model, frame(new), **shuffled, prevalence="sample")


def test_calibration_takes_other_labels_in_the_order_of_the_models_classes(bench, model):
    new = new_samples()

    def calibrated(samples, **outcome):
        known = {"samples": samples, "outcome": {"column": "subtype"} | outcome}
        moved = bench.calibrate(model, frame(new), **known, prevalence="sample")
        return bench.predict(moved, frame(new))

    renamed = labels(new).replace(dict(zip(CLASSES, ["yes", "no", "maybe"], strict=True)))
    with pytest.raises(InputError, match="--classes"):
        calibrated(renamed)
    found = calibrated(renamed, classes="[yes, no, maybe]")
    pd.testing.assert_frame_equal(found, calibrated(labels(new)))


def test_a_file_of_one_distinct_class_is_no_other_platform_but_gene_offsets_are(bench):
    def distinct(source):
        profiles = np.random.default_rng(0).normal(0, 3, (50, len(CLASSES)))
        source.data.expression[:] += profiles[:, source.data.outcome.value.astype(int)]
        return source

    model, new = bench.freeze(distinct(MARKED.cohort("multiclass"))), distinct(new_samples())
    for name, own in frame(new).T.groupby(labels(new).subtype):
        assert set(bench.predict(model, own.T)["class"]) == {name}
    with pytest.raises(InputError, match="lie differently"):
        bench.predict(model, frame(new) + np.random.default_rng(1).normal(0, 2, (50, 1)))


def test_a_model_stored_in_format_4_keeps_its_classes(tmp_path):
    """Never rewrite these files. They are of a simulated panel."""
    stored, output = Path(__file__).parents[1] / "deploy/format_4", tmp_path / "scores.tsv"
    predict(stored / "model.parquet", stored / "expression.tsv", output=output)
    ours, expected = (pd.read_csv(path, sep="\t") for path in (output, stored / "scores.tsv"))
    pd.testing.assert_frame_equal(ours.drop(columns="model"), expected, atol=1e-6)
