from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.calibrate import calibrate
from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import FORMAT, read_model
from farmpipe.storage.parquet import read_table, write_table

STORED = Path(__file__).with_name("format_1")


def test_a_model_stored_in_format_1_keeps_its_scores(tmp_path):
    """Never rewrite these files: a new format gets a folder of its own beside them."""
    new = [STORED / name for name in ("model.parquet", "expression.tsv", "samples.tsv")]
    predict(*new[:2], new[2:], output=tmp_path / "scores.tsv")
    ours, expected = (pd.read_csv(folder / "scores.tsv", sep="\t") for folder in (tmp_path, STORED))
    pd.testing.assert_frame_equal(ours.drop(columns="model"), expected, atol=1e-6)
    (pd.read_csv(new[1], sep="\t", index_col=0) + 3).to_csv(tmp_path / "shifted.tsv", sep="\t")
    with pytest.raises(InputError, match="another scale"):
        predict(new[0], tmp_path / "shifted.tsv", new[2:])


def test_a_model_stored_in_format_2_keeps_its_scores(tmp_path):
    """Simulated counts, with survival and two covariates."""
    stored = STORED.with_name("format_2")
    new = [stored / name for name in ("model.parquet", "expression.tsv", "samples.tsv")]
    predict(*new[:2], new[2:], output=tmp_path / "scores.tsv")
    ours, expected = (pd.read_csv(folder / "scores.tsv", sep="\t") for folder in (tmp_path, stored))
    pd.testing.assert_frame_equal(ours.drop(columns="model"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "values", "scores"),
    [("model", "expression", "scores"), ("calibrated", "cycles", "calibrated_scores")],
)
def test_a_model_stored_in_format_3_keeps_its_scores_and_calls(tmp_path, model, values, scores):
    """A simulated panel that is read by its genes' symbols, and its calibration for qPCR."""
    stored, output = STORED.with_name("format_3"), tmp_path / "scores.tsv"
    predict(stored / f"{model}.parquet", stored / f"{values}.tsv", [stored / "samples.tsv"], output)
    ours, expected = (pd.read_csv(path, sep="\t") for path in (output, stored / f"{scores}.tsv"))
    assert "call" in ours
    pd.testing.assert_frame_equal(ours.drop(columns="model"), expected, atol=1e-6)


def test_a_model_stored_in_format_5_keeps_its_name_and_knows_its_training_samples(tmp_path, capsys):
    """A simulated panel. The cycles are 40 of its training samples, under new ids."""
    stored, output = STORED.with_name("format_5"), tmp_path / "scores.tsv"
    model, known = stored / "model.parquet", [stored / "outcomes.tsv"]
    predict(model, stored / "expression.tsv", output=output)
    ours, expected = (pd.read_csv(path, sep="\t") for path in (output, stored / "scores.tsv"))
    pd.testing.assert_frame_equal(ours, expected, atol=1e-6)
    assert read_model(model).model.cutoff.spread > 0
    calibrate(model, stored / "cycles.tsv", tmp_path / "new.parquet", None, known, "0.3", "ct")
    assert "Their values match the model's training samples" in capsys.readouterr().out


def test_a_model_of_counts_in_format_1_keeps_its_scores_and_advises_training(tmp_path, capsys):
    stored = STORED.with_name("format_1_counts")
    predict(stored / "model.parquet", stored / "expression.tsv", output=tmp_path / "scores.tsv")
    ours, expected = (pd.read_csv(folder / "scores.tsv", sep="\t") for folder in (tmp_path, stored))
    pd.testing.assert_frame_equal(ours.drop(columns="model"), expected, check_exact=True)
    assert "Train the model again" in capsys.readouterr().err


def test_a_robust_model_of_format_1_still_clips_its_genes(tmp_path):
    table, facts = read_table(STORED / "model.parquet")
    table["lower"], table["upper"] = table["fill"] - 0.5, table["fill"] + 0.25
    write_table(tmp_path / "robust.parquet", table, facts)
    model = read_model(tmp_path / "robust.parquet").model
    values = table["fill"][:, None] + np.array([0, -9, 9, np.nan])
    scores = model.score(values, np.full((len(model.covariate_fill), 4), np.nan))
    expected = table["weight"].sum() * np.array([0, -0.5, 0.25, 0])
    np.testing.assert_allclose(scores - scores[0], expected, atol=1e-9)


def test_a_later_format_is_refused(tmp_path):
    table, facts = read_table(STORED / "model.parquet")
    write_table(tmp_path / "later.parquet", table, facts | {"model_format": FORMAT + 1})
    with pytest.raises(InputError, match="Upgrade farmpipe"):
        read_model(tmp_path / "later.parquet")


def test_what_is_not_a_whole_model_is_refused(tmp_path):
    write_table(tmp_path / "other.parquet", {"gene": ["g0"]})
    (tmp_path / "cut.parquet").write_bytes((STORED / "model.parquet").read_bytes()[:-100])
    for path in (tmp_path / "other.parquet", tmp_path / "cut.parquet", STORED / "expression.tsv"):
        with pytest.raises(InputError, match="not a farmpipe model"):
            read_model(path)
    with pytest.raises(InputError, match="no model file"):
        read_model(tmp_path / "absent.parquet")
