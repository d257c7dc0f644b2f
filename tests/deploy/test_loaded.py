"""`load_model` answers, warns and refuses as `farmpipe predict` does."""

import io
import pickle
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from farmpipe import InputError, PredictionWarning, load_model
from farmpipe.commands.predict import predict
from farmpipe.core.outcomes import Multiclass
from farmpipe.deploy.model_file import write_model
from tests.simulate import cohort, trained
from tests.study import QUICK, TWO_GENES

STORED = Path(__file__).parent


def in_rows(source):
    return pd.DataFrame(source.data.expression.T, source.samples, source.genes, dtype=float)


NEW = in_rows(cohort(p=300, n=30, seed=1, **TWO_GENES))
FOLLOWED = cohort("survival", n=30, p=60, seed=2, covariates=2, age_effect=1.0, **TWO_GENES)
AGE, STAGE = FOLLOWED.data.covariates
CLINICAL = pd.DataFrame({"stage": np.where(STAGE, "II", "I"), "age": AGE}, FOLLOWED.samples)


@pytest.fixture
def both(tmp_path, capsys):
    """Score a frame in Python and by the command, check that they agree, and give the former."""

    def run(model, frame, samples=None, **options):
        files = [tmp_path / "new.tsv"] + ([] if samples is None else [tmp_path / "samples.tsv"])
        frame.T.to_csv(files[0], sep="\t", index_label="gene")
        if samples is not None:
            samples.to_csv(files[1], sep="\t", index_label="sample")
        before = frame.copy()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            table = load_model(model).predict(frame, samples, **options)
        pd.testing.assert_frame_equal(frame, before)
        predict(model, files[0], files[1:], **options)
        printed = capsys.readouterr()
        expected = pd.read_csv(io.StringIO(printed.out), sep="\t", keep_default_na=False)
        pd.testing.assert_frame_equal(table.reset_index(drop=True), expected, rtol=1e-7)
        assert table.attrs["notes"] == printed.err.splitlines()
        return table, [str(each.message) for each in caught if each.category is PredictionWarning]

    return run


@pytest.mark.parametrize("method", ["farmselect", "panel", "baseline"])
def test_a_frame_gets_the_commands_table_and_the_weights_give_its_score(binary_study, both, method):
    shuffled = NEW.sample(frac=1, axis=1, random_state=0).assign(extra=3.5)
    table, cautions = both(binary_study.model(method), shuffled)
    model = pickle.loads(pickle.dumps(load_model(str(binary_study.model(method)))))
    assert not cautions and table.index.equals(NEW.index)
    by_hand = model.intercept + NEW[model.genes] @ model.weights
    np.testing.assert_allclose(table["score"], by_hand, atol=1e-5)
    assert repr(model).startswith(f"<farmpipe model {method}: binary (no, yes), {len(model.genes)}")


def test_what_is_filled_in_or_merged_is_a_warning(binary_study, both):
    path = binary_study.model("farmselect")
    spare = [gene for gene in NEW if gene not in load_model(path).selected_genes]
    repeated = pd.concat([NEW.drop(columns=spare[0]), NEW[["g0"]] + 0.1], axis=1)
    _, cautions = both(path, repeated)
    assert len(cautions) == 2 and "merged" in cautions[0] and spare[0] in cautions[1]


def test_the_commands_options_are_arguments(binary_study, both):
    path = binary_study.model("lasso")
    assert "calibration" in both(path, 2 * NEW - 3, standardize="cohort")[0]
    both(path, 2**NEW - 1, scale="linear")


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (NEW.drop(columns="g0"), {}, "no values for 1 of the .* g0"),
        (2**NEW, {}, "scale"),
        (NEW + 5, {}, "calibrate"),
        (NEW.add_prefix("other_"), {}, "none of the model's genes"),
        (NEW.assign(g1=np.inf), {}, "gene g1 is inf"),
        (NEW.assign(g1="high"), {}, "high"),
        (NEW.iloc[:0], {}, "no values"),
        (NEW.to_numpy(), {}, "give a pandas DataFrame"),
        (NEW, {"scale": "tpm"}, "choose from log, linear"),
        (NEW, {"standardize": True}, "choose from training, cohort"),
    ],
)
def test_what_would_give_wrong_scores_is_refused(binary_study, frame, options, cause):
    with pytest.raises(InputError, match=cause):
        load_model(binary_study.model("lasso")).predict(frame, **options)


def test_frames_as_notebooks_have_them_give_the_same_scores(binary_study):
    model = load_model(binary_study.model("panel"))
    expected = model.predict(NEW)
    for frame in (
        NEW.T,
        NEW.astype("Float64"),
        NEW.astype({"g0": str}),
        NEW.assign(status="ill", seen=pd.Timestamp("2020-01-01"), treated=True),
        NEW.reset_index(names="sample"),
        NEW.rename_axis("sample"),
    ):
        found = model.predict(frame).sort_values(
            "sample", key=lambda ids: ids.map(NEW.index.get_loc)
        )
        assert found["sample"].tolist() == NEW.index.tolist()
        np.testing.assert_allclose(found["score"], expected["score"], atol=1e-6)
    assert model.predict(NEW.iloc[3])["score"].item() == pytest.approx(expected["score"].iloc[3])


def test_several_classes_have_a_column_of_weights_and_of_probabilities_each(tmp_path, both):
    source, classes = cohort(n=90, p=60, **TWO_GENES), ["basal", "her2", "luminal"]
    thirds = source.data.expression[0].argsort().argsort() // 30
    data = replace(source.data, outcome=Multiclass(1.0 * thirds, classes))
    path, new = tmp_path / "panel.parquet", in_rows(source)
    result = trained("panel", data, **QUICK)
    write_model(path, "panel", result, replace(source, data=data, classes=classes))
    (table, _), model = both(path, new), load_model(path)
    by_hand = expit(new[model.genes] @ model.weights + model.intercept)
    by_hand = by_hand.div(by_hand.sum(axis=1), axis=0)
    np.testing.assert_allclose(
        table[[f"probability_{name}" for name in classes]], by_hand, atol=1e-5
    )
    assert table["class"].tolist() == by_hand.idxmax(axis=1).tolist()
    assert "multiclass (basal, her2, luminal)" in repr(model)


def test_a_model_without_genes_scores_each_row_of_a_tall_frame(binary_study):
    assert len(load_model(binary_study.model("baseline")).predict(NEW[["g0", "g1"]])) == len(NEW)


def test_covariates_are_columns_of_the_frame_or_a_table_joined_by_id(survival_study, both):
    path, genes = survival_study.model("lasso"), in_rows(FOLLOWED)
    model, (expected, _) = load_model(path), both(path, genes, CLINICAL.iloc[::-1])
    assert model.covariates == ["age", "stage"] and model.covariate_weights["age"] > 0
    numbered = [frame.reset_index(names="sample") for frame in (genes, CLINICAL.iloc[::-1])]
    for arguments in (
        [genes.join(CLINICAL.astype({"stage": "category", "age": "Int64"}))],
        [genes, CLINICAL],
        [genes.reset_index(drop=True), CLINICAL.reset_index(drop=True)],
        [genes.reset_index(drop=True), CLINICAL.reset_index(drop=True).sample(frac=1)],
        [genes.reset_index(drop=True), CLINICAL.reset_index(drop=True).iloc[::-1]],
        numbered,
    ):
        np.testing.assert_allclose(model.predict(*arguments)["score"], expected["score"])
    gap = CLINICAL.assign(age=CLINICAL["age"].where(np.arange(30) > 0))
    assert "age was filled" in both(path, genes, gap)[1][0]
    for samples, cause in [
        (None, "needs the covariates age"),
        (CLINICAL.iloc[1:], "no row for s2_0"),
        (CLINICAL.assign(stage="IV"), "no training sample had"),
        (CLINICAL.assign(age=AGE * 365), "age"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.predict(genes, samples)


@pytest.mark.filterwarnings("ignore::farmpipe.PredictionWarning")
@pytest.mark.parametrize("folder", ["format_1", "format_1_counts", "format_2"])
def test_older_model_files_give_their_stored_scores(folder):
    model, samples = load_model(STORED / folder / "model.parquet"), STORED / folder / "samples.tsv"
    matrix = STORED / folder / "expression.tsv"
    stored = pd.read_csv(STORED / folder / "scores.tsv", sep="\t")
    for expression in matrix, pd.read_csv(matrix, sep="\t", index_col=0).T:
        table = model.predict(expression, samples if samples.exists() else None)
        np.testing.assert_allclose(table["score"], stored["score"], atol=1e-5)


def test_an_undetermined_well_is_the_last_cycle_and_no_missing_value(both):
    cycles = pd.read_csv(STORED / "format_3/cycles.tsv", sep="\t", index_col=0).T
    samples = pd.read_csv(STORED / "format_3/samples.tsv", sep="\t", index_col=0)
    path, cycles = STORED / "format_3/calibrated.parquet", cycles.astype(object)
    cycles.iloc[0, 0] = None
    assert both(path, cycles, samples)[0]["filled_share"].iloc[0] > 0
    cycles.iloc[0, 0] = "Undetermined"
    with pytest.raises(InputError, match=f"{cycles.index[0]}.* lies far outside"):
        load_model(path).predict(cycles, samples)


def test_it_needs_no_scikit_learn():
    code = "from farmpipe import load_model; import sys; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
