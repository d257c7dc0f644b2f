"""Each of several outcomes gets what a study of its own would, with its claim corrected."""

import json
import re
import shutil

import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from tests.report.pages import plain
from tests.study import ROOT, THREE_OUTCOMES, Study, assert_same_results, jobs_in, wait_for
from tests.workflow.forks import snakemake
from tests.workflow.held import has_ended, held_run

NAMES = ["status", "level", "os"]
AWKWARD = "=../<b>{sex}"
RARE = {"name": "rare", "column": "status", "positive": "ill", "subset": {"patient": ["p0_1"]}}
CLAIMS = {"load_outcomes", "correct", "overview", "publish"}


def reports(*names):
    return {f"outcomes/{name}/report" for name in names}


@pytest.fixture(scope="module")
def several(shared_run):
    return shared_run("several", lambda folder: Study.of_outcomes(folder, [*THREE_OUTCOMES, RARE]))


def test_an_outcome_has_the_tables_of_a_study_of_its_own(several, tmp_path):
    for name, entry in zip(NAMES, THREE_OUTCOMES, strict=True):
        alone, outcome = Study.of_outcomes(tmp_path / name), dict(entry)
        config = alone.config | {"covariates": outcome.pop("covariates", [])}
        config["data"]["subset"] = outcome.pop("subset", {})
        outcome.pop("name", None)
        del config["outcomes"]
        alone.write_config(config | {"outcome": outcome})
        alone.random_sets = 100
        expected = alone.run_stages().published()
        tables = {file: content for file, content in expected.items() if "tables/" in file}
        published = several.published()
        assert "tables/summary.tsv" in tables
        assert [f for f in tables if published[f"outcomes/{name}/{f}"] != tables[f]] == []


def test_every_page_and_verdict_gives_the_corrected_claim(several):
    table = several.table("outcomes", index_col="outcome")
    tested = table.loc[NAMES]
    assert list(tested.q) == pytest.approx(multipletests(tested.p, method="fdr_bh")[1], rel=1e-4)
    assert tested.finding.any() and table.p.dropna().is_monotonic_increasing
    overview = (several.results / "report.html").read_text()
    for name, row in tested.iterrows():
        verdict = json.loads((several.results / f"outcomes/{name}/verdict.json").read_bytes())
        assert verdict["q"] == pytest.approx(row.q, rel=1e-4) and verdict["finding"] == row.finding
        assert ("the correction for testing 3 outcomes" in verdict["statement"]) >= row.finding
        page = (several.results / f"outcomes/{name}/report.html").read_text()
        assert verdict["statement"] in plain(page)
        assert f'href="outcomes/{name}/report.html"' in overview
    assert not table.finding["rare"] and table.note["rare"] in plain(overview)
    assert {"g0", "g1"} <= set(several.table("recurring_genes").gene)


def test_another_outcome_computes_only_the_others_claims(several, tmp_path):
    study = several.copy(tmp_path / "study")
    assert study.planned() == set()
    added = {"name": AWKWARD, "column": "sex", "positive": "F"}
    study.set("outcomes", [added, THREE_OUTCOMES[0], THREE_OUTCOMES[1] | {"covariates": []}])
    ran = study.run()
    folder = study.table("outcomes", index_col="outcome").folder[f"'{AWKWARD}"]
    assert {job for job in ran if not job.startswith((folder, "outcomes/level/"))} == (
        CLAIMS | reports("status")
    )
    assert {f"{folder}/fit/lasso", "outcomes/level/fit/lasso"} <= ran
    kept = {path.name for path in (study.results / "outcomes").iterdir()}
    assert kept == {"status", "level", folder.removeprefix("outcomes/")}
    assert "<b>{sex}" not in (study.results / "report.html").read_text()


def test_a_killed_run_goes_on_where_it_stopped(several, tmp_path):
    study = several.copy(tmp_path / "study")
    shutil.rmtree(study.results / "intermediate/outcomes/level")
    (study.results / "report.html").unlink()
    with held_run(study, "level/published/report/verdict.json", "--cores", "1") as held:
        held.command.kill()
        wait_for(lambda: has_ended(held.snakemake) and has_ended(held.job))
    for log in study.folder.glob(".snakemake/log/*"):
        log.unlink()
    ran = study.attempt()
    assert ran.returncode == 0 and "of 3 outcomes" in ran.stdout, ran.stderr
    again = jobs_in(study.messages())
    assert reports("level") <= again <= reports(*NAMES) | {"overview", "publish"}
    assert_same_results(study, several)


def test_a_killed_run_leaves_nothing_stale_to_another_config(several, tmp_path):
    study = several.copy(tmp_path / "study")
    study.set("seed", 2)
    with held_run(study, "level/published/aggregate/tables/summary.tsv", "--cores", "1") as held:
        held.command.kill()
        wait_for(lambda: has_ended(held.snakemake) and has_ended(held.job))
    study.write_config(several.config)
    ran = study.attempt()
    assert ran.returncode == 0, ran.stderr
    assert_same_results(study, several)
    counts = re.findall(r"(\d+) of (\d+) steps", ran.stderr)
    assert all(int(done) <= int(total) for done, total in counts)
    assert counts[-1][0] == counts[-1][1]


def test_a_module_has_several_outcomes(tmp_path):
    study = Study.of_outcomes(tmp_path, THREE_OUTCOMES[:1])
    (study.folder / "Snakefile").write_text(f"""
from farmpipe.config.reading import read_yaml

module signature:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: read_yaml("config/config.yaml")
    prefix: "signature"

use rule * from signature as signature_*
""")
    status, printed = snakemake(study.folder, ["--cores", "2", "signature_all"])
    assert status == 0, printed
    table = pd.read_csv(tmp_path / "signature/results/tables/outcomes.tsv", sep="\t")
    assert list(table.outcome) == ["status"]
    assert (tmp_path / "signature/results/outcomes/status/models/lasso.parquet").exists()
