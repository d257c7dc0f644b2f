import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_model, write_model
from tests.simulate import censored, cohort, trained
from tests.study import QUICK, TWO_GENES, Study

NEW = cohort(p=300, n=30, seed=1, **TWO_GENES)


def frame(source):
    return pd.DataFrame(source.data.expression, source.genes, source.samples).rename_axis("gene")


def direct_scores(method, training, new):
    model = trained(method, training.data, **QUICK).model
    return model.score(new.data.expression, new.data.covariates)


def freeze(path, method, source, **changes):
    write_model(path, method, trained(method, source.data, **QUICK, **changes), source)
    return path


@pytest.fixture
def scored(tmp_path, capsys):
    """Run the command on data frames, and give its table with its notes in `attrs`."""

    def run(model, expression, samples=None, **options):
        expression.to_csv(tmp_path / "new.tsv", sep="\t")
        if samples is not None:
            samples.to_csv(tmp_path / "samples.tsv", sep="\t")
            options["samples"] = [tmp_path / "samples.tsv"]
        predict(model, tmp_path / "new.tsv", **options)
        printed = capsys.readouterr()
        table = pd.read_csv(io.StringIO(printed.out), sep="\t", index_col="sample")
        table.attrs["notes"] = printed.err
        return table

    return run


@pytest.mark.parametrize("method", ["farmselect", "lasso", "panel", "baseline", "factors_only"])
def test_genes_are_matched_by_name_and_give_the_pipelines_scores(method, binary_study, scored):
    shuffled = frame(NEW).sample(frac=1, random_state=0)
    shuffled.loc["extra"] = 3.5
    table = scored(binary_study.model(method), shuffled)
    expected = direct_scores(method, binary_study.cohort, NEW)
    assert list(table) == ["score", "probability", "model"] and list(table.index) == NEW.samples
    assert table.score.tolist() == pytest.approx(expected, abs=1e-6)
    assert table.probability.tolist() == pytest.approx(expit(expected), abs=1e-6)
    assert "probability is that of yes" in table.attrs["notes"]


def test_one_sample_measured_on_the_panel_alone_gets_the_same_score(binary_study, scored):
    model = binary_study.model("panel")
    together = scored(model, frame(NEW)).score
    for sample in NEW.samples[:10]:
        alone = scored(model, frame(NEW).loc[read_model(model).genes, [sample]])
        assert alone.score[sample] == pytest.approx(together[sample])


@pytest.mark.parametrize("method", ["farmselect", "lasso"])
def test_a_missing_selected_gene_is_an_error(method, binary_study, scored):
    with pytest.raises(InputError, match=r"selected: g0\..*data\.genes"):
        scored(binary_study.model(method), frame(NEW).drop("g0"))


def test_genes_that_carry_little_are_filled_up_to_a_tenth_of_the_score(binary_study, scored):
    model = binary_study.model("factors_only")
    lost = ["g10", "g11", "g12"]
    table = scored(model, frame(NEW).drop(lost))
    means = frame(NEW)
    means.loc[lost] = frame(binary_study.cohort).loc[lost].mean(axis=1).to_numpy()[:, None]
    assert table.score.tolist() == pytest.approx(scored(model, means).score.tolist(), abs=1e-6)
    assert "3 of the 300 genes" in table.attrs["notes"]
    assert table.filled_share.between(0.001, 0.03).all()
    with pytest.raises(InputError, match=r"60 of the 300 genes.*At most 10%.*data\.genes"):
        scored(model, frame(NEW).iloc[:240])


def test_a_sample_that_lacks_a_weighty_value_is_named(binary_study, scored):
    gap = frame(NEW).copy()
    gap.loc["g0", "s1_4"] = np.nan
    table = scored(binary_study.model("lasso"), gap)
    assert table.index[table.filled_share > 0].tolist() == ["s1_4"]
    assert "1 of the samples: s1_4" in table.attrs["notes"]


OTHER_SCALES = {
    "z-scored": lambda values: values.sub(values.mean(axis=1), axis=0).div(
        values.std(axis=1), axis=0
    ),
    "unlogged": lambda values: 2**values,
    "log10": lambda values: values * np.log10(2),
    "shifted": lambda values: values + 2,
}


@pytest.mark.parametrize("ratios", [False, True], ids=["intensities", "log ratios"])
@pytest.mark.parametrize("sum_to_zero", [True, False])
def test_samples_on_another_scale_are_refused(ratios, sum_to_zero, binary_study, scored, tmp_path):
    source, new = binary_study.cohort, frame(NEW)
    if ratios:
        means = source.data.expression.mean(axis=1, keepdims=True)
        data = replace(source.data, expression=(source.data.expression - means) / 2)
        source, new = replace(source, data=data), (new - means) / 2
    model = freeze(tmp_path / "model.parquet", "panel", source, panel={"sum_to_zero": sum_to_zero})
    for genes in (NEW.genes, read_model(model).genes):
        assert len(scored(model, new.loc[genes])) == 30
        for change in OTHER_SCALES.values():
            if sum_to_zero and change is OTHER_SCALES["shifted"]:
                expected = scored(model, new.loc[genes]).score.tolist()
                assert scored(model, change(new).loc[genes]).score.tolist() == pytest.approx(
                    expected, abs=1e-4
                )
                continue
            with pytest.raises(InputError, match="scale"):
                scored(model, change(new).loc[genes])


def test_one_sample_on_another_scale_is_named(binary_study, scored):
    mixed = frame(NEW).assign(s1_7=lambda values: values.s1_7 * np.log10(2))
    with pytest.raises(InputError, match=r"1 of the 30 samples \(s1_7\)"):
        scored(binary_study.model("lasso"), mixed)


def test_unlogged_samples_are_scored_once_their_scale_is_given(binary_study, scored):
    table = scored(binary_study.model("lasso"), 2 ** frame(NEW) - 1, scale="linear")
    expected = direct_scores("lasso", binary_study.cohort, NEW)
    assert table.score.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("robust", [False, True])
def test_cohort_standardisation_undoes_each_genes_shift_and_stretch(robust, scored, tmp_path):
    source = cohort(p=60, **TWO_GENES)
    model = freeze(tmp_path / "model.parquet", "farmselect", source, factors={"robust": robust})
    stretch, shift = np.random.default_rng(0).uniform(0.2, 1.2, (2, 60, 1))
    table = scored(model, frame(source) * stretch - shift, standardize="cohort")
    assert table.score.tolist() == pytest.approx(
        scored(model, frame(source)).score.tolist(), abs=1e-4
    )
    assert set(table.calibration) == {"relative"} and "relative" in table.attrs["notes"]
    with pytest.raises(InputError, match=r"at least 20 samples.*there are 19"):
        scored(model, frame(source).iloc[:, :19], standardize="cohort")


def test_survival_and_covariates_follow_the_stored_coding(survival_study, scored):
    new, model = (
        cohort("survival", n=30, p=60, seed=2, covariates=2, age_effect=1.0, **TWO_GENES),
        survival_study.model("lasso"),
    )
    age, stage = new.data.covariates
    clinical = pd.DataFrame({"stage": np.where(stage, "II", "I"), "age": age}, new.samples)
    clinical = clinical.rename_axis("sample").iloc[::-1]
    table = scored(model, frame(new), clinical)
    expected = direct_scores("lasso", survival_study.cohort, new)
    assert list(table) == ["score", "survival_probability", "risk_group", "model"]
    assert table.score.tolist() == pytest.approx(expected, abs=1e-6)
    median = np.median(direct_scores("lasso", survival_study.cohort, survival_study.cohort))
    assert (table.risk_group == "high").tolist() == (expected > median).tolist()
    assert table.sort_values("score").survival_probability.is_monotonic_decreasing
    for samples, message in [
        (None, "--samples"),
        (clinical.drop(columns="age"), "age"),
        (clinical.replace("II", "IV"), "IV"),
    ]:
        with pytest.raises(InputError, match=message):
            scored(model, frame(new), samples)
    assert len(scored(survival_study.model("baseline"), frame(new))) == 30


def test_counts_need_their_normalisation_genes_and_no_other_gene_matters(scored, tmp_path):
    source = cohort(p=200, **TWO_GENES)
    depth = np.random.default_rng(0).uniform(2, 8, 80)
    counts = (2 ** frame(source) * depth).round().astype(int)
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    outcome = pd.DataFrame({"sample": source.samples, "y": source.data.outcome.value})
    outcome.to_csv(tmp_path / "outcome.tsv", sep="\t", index=False)
    data = {"expression": "counts.tsv", "samples": "outcome.tsv", "scale": "counts"}
    training = Study.of(tmp_path, data=data, outcome={"column": "y"}).load()
    model = freeze(tmp_path / "model.parquet", "elastic_net", training)
    extra = pd.concat([counts, (counts * 50).rename(index="other_{}".format)])
    expected = direct_scores("elastic_net", training, training)
    assert scored(model, extra).score.tolist() == pytest.approx(expected, abs=1e-6)
    assert scored(model, counts.iloc[:, :1]).score.tolist() == pytest.approx(expected[:1], abs=1e-6)
    with pytest.raises(InputError, match="normalised"):
        scored(model, counts.loc[read_model(model).genes])


def test_the_output_never_replaces_an_input_and_a_refusal_leaves_it_alone(binary_study, tmp_path):
    model, new, output = binary_study.model("lasso"), tmp_path / "new.tsv", tmp_path / "scores.tsv"
    frame(NEW).to_csv(new, sep="\t")
    with pytest.raises(InputError, match="one of the input files"):
        predict(model, new, output=new)
    predict(model, new, output=output)
    (frame(NEW) + 5).to_csv(new, sep="\t")
    with pytest.raises(InputError, match="another scale"):
        predict(model, new, output=output)
    assert len(pd.read_csv(output, sep="\t")) == 30


def below_limit(source):
    return replace(
        source, data=replace(source.data, expression=censored(source.data.expression, 0.15))
    )


def test_an_undetected_gene_is_filled_low_and_one_without_a_row_is_absent(scored, tmp_path):
    source = below_limit(cohort(p=300, **TWO_GENES))
    path = freeze(tmp_path / "model.parquet", "farmselect", source)
    frozen, new = read_model(path), frame(below_limit(NEW)).round(3)
    model, selected = frozen.model, frozen.genes[frozen.selected[0]]
    new.loc[selected] = np.nan
    values = new.loc[frozen.genes].to_numpy()
    expected = model.intercept + model.weights @ np.where(
        np.isnan(values), model.fill[:, None], values
    )
    assert (model.fill < np.nanmin(frame(source).loc[frozen.genes], axis=1)).all()
    assert scored(path, new).score.tolist() == pytest.approx(expected, abs=1e-4)
    alone = scored(path, new.iloc[:, :1])
    assert alone.score.item() == pytest.approx(expected[0], abs=1e-4)
    assert "not detected" in alone.attrs["notes"]

    with pytest.raises(InputError, match=f"selected: {selected}"):
        scored(path, new.drop(selected))
    other = np.setdiff1d(np.arange(len(frozen.genes)), frozen.selected)[0]
    at_mean = new.copy()
    at_mean.loc[frozen.genes[other]] = np.float32(model.center[other])
    without = scored(path, new.drop(frozen.genes[other]))
    assert without.score.tolist() == pytest.approx(scored(path, at_mean).score.tolist(), abs=1e-5)
    with pytest.raises(InputError, match="another scale"):
        scored(path, new + 6)
