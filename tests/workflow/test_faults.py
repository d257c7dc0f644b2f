"""Whatever stops a run, the same command finishes it."""

import os
import resource
import signal
from pathlib import Path

import pytest

from farmpipe.commands.check import check
from farmpipe.commands.run import run
from farmpipe.core.errors import InputError
from tests.rules import jobs_of, perform
from tests.study import Study, assert_same_results, wait_for
from tests.workflow.held import has_ended, held_run

SCALED = "results/intermediate/standardized/plain.parquet"


def fill_the_disk():
    """Writes past this size fail, as they do on a full disk. The cohort's file is larger."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))


@pytest.fixture
def unfinished(finished, tmp_path):
    """A study that lacks one file, in a folder with awkward letters."""
    study = finished.copy(tmp_path / "étude à l'hôpital")
    (study.folder / SCALED).unlink()
    return study


@pytest.fixture
def held(unfinished):
    with held_run(unfinished, SCALED, SCALED) as held:
        yield held


def assert_the_job_ends_and_the_next_run_makes_the_file(held, study, finished):
    wait_for(lambda: has_ended(held.snakemake) and has_ended(held.job))
    assert not (study.folder / SCALED).exists()
    assert study.run(SCALED) == {"standardize/plain"}
    assert (study.folder / SCALED).read_bytes() == (finished.folder / SCALED).read_bytes()


def test_a_full_disk_gets_its_cause_and_leaves_no_partial_result(tmp_path):
    study = Study.new(tmp_path / "study")
    # Python would keep bytecode that the limit cut short, and every later import of it would fail.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    full = study.attempt(preexec_fn=fill_the_disk, env=environment)
    assert full.returncode == 1
    assert "File too large" in full.stderr and "Traceback" not in full.stderr
    assert f"Log: {study.folder}/logs/load.log" in full.stderr
    assert [path for path in study.results.rglob("*") if path.is_file()] == []


def test_a_second_run_is_refused_and_the_first_goes_on(held, unfinished):
    with pytest.raises(InputError, match="Another run"):
        run(unfinished.folder, [])
    held.gate.close()
    assert held.command.communicate() == ("", "1 of 1 steps (100%) done\n")
    assert held.command.returncode == 0 and (unfinished.folder / SCALED).exists()


def test_ctrl_c_stops_a_run_that_can_then_go_on(held, unfinished, finished):
    os.killpg(held.command.pid, signal.SIGINT)
    (line,) = held.command.communicate()[1].splitlines()
    assert line.startswith("Stopped") and held.command.returncode == 130
    assert_the_job_ends_and_the_next_run_makes_the_file(held, unfinished, finished)


def test_a_killed_snakemake_is_reported_and_takes_its_job_along(held, unfinished, finished):
    held.snakemake.kill()
    (line,) = held.command.communicate()[1].splitlines()
    assert "killed" in line and held.command.returncode == 1
    assert_the_job_ends_and_the_next_run_makes_the_file(held, unfinished, finished)


def test_a_killed_job_is_reported_with_its_signal_and_its_log(held, unfinished):
    held.job.kill()
    cause, log = held.command.communicate()[1].splitlines()
    assert cause.startswith("Error: ") and "Signal 9" in cause
    assert log == f"Log: {unfinished.folder}/logs/standardize/plain.log"


def test_a_command_killed_while_it_publishes_ends_its_jobs_and_the_next_finishes(study, finished):
    (study.results / "tables/summary.tsv").unlink()
    with held_run(study, "results/verdict.json") as held:
        held.command.kill()
        wait_for(lambda: has_ended(held.snakemake) and has_ended(held.job))
    assert "report.html" not in study.published() and list(study.results.glob(".*.tmp"))
    run(study.folder, [])
    assert_same_results(study, finished)


def test_one_core_gives_the_results_of_four(finished, tmp_path):
    study = Study.new(tmp_path / "étude à l'hôpital")
    study.run("--cores", "1")
    assert_same_results(study, finished)


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("outcome.colum", "event", "`outcome.column`"),
        ("data.expression", "data/absent.tsv", "absent.tsv"),
        ("outcome.column", "relapse", "relapse"),
        ("data.subset.event", "0", "event"),
        ("validation.outcome.column", "relapse", "relapse"),
        ("evaluation.test_size", 79, "test_size"),
    ],
)
def test_a_data_fault_gets_the_message_of_check_and_loses_no_result(
    study, finished, monkeypatch, key, value, named
):
    study.set(key, value)
    monkeypatch.chdir(study.folder)
    with pytest.raises(InputError, match=named) as checked:
        check(Path())
    status, printed = study.snakemake()
    assert status == 1 and f"Error: {checked.value}\n" in printed
    assert_same_results(study, finished)
    if key.startswith(("data.", "outcome.")):
        study.write_config(finished.config)
        assert study.planned() == set()


def test_a_job_that_crashes_shows_its_cause_and_its_log(study):
    factors = study.results / "intermediate/factors.parquet"
    factors.write_text("not Parquet")
    failed = study.attempt("associate")
    log = study.folder / "logs/associate.log"
    assert failed.returncode == 1
    assert failed.stderr.startswith("Error: ArrowInvalid") and f"Log: {log}\n" in failed.stderr
    assert "Traceback" in log.read_text()


def test_a_late_failure_leaves_the_last_analysis_whole_and_is_not_forgotten(study, finished):
    study.set("methods", ["lasso"])
    study.set("validation.outcome.column", "relapse")
    assert study.snakemake("--keep-going")[0] == 1
    assert "aggregate took" in (study.folder / "logs/aggregate.log").read_text()
    assert (
        "farmselect"
        not in (study.results / "intermediate/published/aggregate/tables/summary.tsv").read_text()
    )
    assert_same_results(study, finished)
    assert study.planned() == {"load_validation/other", "validate/other", "report", "publish"}


@pytest.mark.parametrize(
    ("rule", "file"),
    [
        ("load", "échantillons.tsv"),
        ("load_annotation", "annotation.tsv"),
        ("load_validation/other", "other.tsv"),
    ],
)
def test_an_input_replaced_after_planning_fails_the_job_that_reads_it(study, finished, rule, file):
    jobs = jobs_of(study.folder)
    with (study.folder / "data" / file).open("a") as changed:
        changed.write("\n")
    with pytest.raises(InputError, match=f"data/{file} changed after"):
        perform(study.folder, jobs[rule])
    assert rule in study.planned()
