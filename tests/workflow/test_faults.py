"""Whatever stops a run, the same command finishes it."""

import os
import resource
import shutil
import signal
from contextlib import suppress

import psutil
import pytest

from tests.study import CONFIG, ROOT, Study, assert_same_results, wait_for

TABLE = "results/intermediate/association.parquet"
SLOW_MAP = {"search": "ssvs", "steps": 100_000}


def start_until_a_job_runs(study):
    """The run, and the process group of Snakemake and its jobs."""
    logs = study.folder / "logs"
    before = set(logs.rglob("*.log"))
    run = study.start("--cores", "1", process_group=0)
    wait_for(lambda: set(logs.rglob("*.log")) - before, run)
    (snakemake,) = psutil.Process(run.pid).children()
    return run, snakemake


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def fill_the_disk():
    """Writes past this size fail, as they do on a full disk. The cohort's file is larger."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))


@pytest.fixture
def unfinished(finished, tmp_path):
    """A study that lacks one table, in a folder with awkward letters."""
    study = finished.copy(tmp_path / "étude à l'hôpital")
    (study.folder / TABLE).unlink()
    (study.results / "tables/association.tsv").unlink()
    shutil.rmtree(study.folder / "logs")
    shutil.rmtree(study.folder / ".snakemake/log")
    return study


def assert_the_next_run_makes_the_table(study, finished):
    study.run(TABLE)
    assert (study.folder / TABLE).read_bytes() == (finished.folder / TABLE).read_bytes()


def test_a_full_disk_gets_its_cause_and_leaves_no_partial_result(tmp_path):
    study = Study.new(tmp_path / "study")
    # Python would keep bytecode that the limit cut short, and every later import of it would fail.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    full = study.attempt(preexec_fn=fill_the_disk, env=environment)
    assert full.returncode == 1
    assert "File too large" in full.stderr and "Traceback" not in full.stderr
    assert f"Log: {study.folder}/logs/load.log" in full.stderr
    assert [path for path in study.results.rglob("*") if path.is_file()] == []


def test_a_second_run_is_refused(unfinished):
    run, snakemake = start_until_a_job_runs(unfinished)
    snakemake.suspend()
    second = unfinished.attempt()
    os.killpg(snakemake.pid, signal.SIGKILL)
    run.communicate()
    assert second.returncode == 1
    assert second.stderr == "Error: Another run is using this study. Wait for it, or stop it.\n"


def test_ctrl_c_stops_a_run_that_can_then_go_on(unfinished, finished):
    run, snakemake = start_until_a_job_runs(unfinished)
    os.killpg(run.pid, signal.SIGINT)
    assert run.communicate()[1] == "Stopped. The same command goes on from here.\n"
    assert run.returncode == 130
    assert has_ended(snakemake)
    assert_the_next_run_makes_the_table(unfinished, finished)


def test_killing_the_command_ends_snakemake_before_it_finishes(unfinished, finished):
    unfinished.set("map", SLOW_MAP)  # One table alone can be done before the kill is noticed.
    run, snakemake = start_until_a_job_runs(unfinished)
    run.kill()
    run.communicate()
    wait_for(lambda: has_ended(snakemake))
    assert "rule report:" not in unfinished.messages()
    unfinished.set("map", {})
    assert_the_next_run_makes_the_table(unfinished, finished)


def test_a_killed_snakemake_is_reported(unfinished):
    run, snakemake = start_until_a_job_runs(unfinished)
    snakemake.kill()
    assert run.communicate()[1] == "Error: Snakemake stopped: it was killed.\n"
    assert run.returncode == 1


def test_a_killed_job_is_reported_with_its_signal_and_its_log(unfinished):
    run, snakemake = start_until_a_job_runs(unfinished)
    *_, job = snakemake.children(recursive=True)
    job.kill()
    cause, log = run.communicate()[1].splitlines()
    assert cause.startswith("Error: A job was stopped (signal 9")
    assert log == f"Log: {unfinished.folder}/logs/associate.log"


def test_after_every_process_is_killed_one_core_gives_the_results_of_four(finished, tmp_path):
    study = Study.new(tmp_path / "étude à l'hôpital")
    run, snakemake = start_until_a_job_runs(study)
    run.kill()
    os.killpg(snakemake.pid, signal.SIGKILL)
    run.communicate()
    wait_for(lambda: has_ended(snakemake))
    study.run("--cores", "1")
    assert_same_results(study, finished)
    assert list(study.results.rglob("*.tmp")) == []


def test_a_job_that_outlives_snakemake_ends_when_the_next_run_starts(tmp_path):
    study = Study.new(tmp_path / "study", CONFIG | {"map": SLOW_MAP})
    batch = "results/intermediate/splits/map/0-4.parquet"
    run = study.start(batch, env=os.environ | {"OPENBLAS_NUM_THREADS": "8"})
    wait_for((study.folder / "logs/evaluate_splits/map/0-4.log").exists, run)
    snakemake, *jobs = psutil.Process(run.pid).children(recursive=True)
    try:
        assert jobs[-1].environ()["OPENBLAS_NUM_THREADS"] == "1"
        snakemake.kill()
        run.kill()
        run.communicate()
        assert jobs and not any(map(has_ended, jobs))
        study.set("map", {})
        assert study.run(batch) == {"evaluate_splits/map/0-4"}
        wait_for(lambda: all(map(has_ended, jobs)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(snakemake.pid, signal.SIGKILL)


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
    study, finished, key, value, named
):
    study.set(key, value)
    checked = Study(".").attempt(command="check", cwd=study.folder)
    ran = Study(".").attempt("--cores", "1", cwd=study.folder)
    assert checked.returncode == ran.returncode == 1
    assert checked.stderr.startswith("Error: ") and named in checked.stderr
    assert ran.stderr.split("Log: ")[0] == checked.stderr
    assert_same_results(study, finished)
    if key.startswith(("data.", "outcome.")):
        study.write_config(finished.config)
        assert study.planned() == set()


def test_a_job_that_crashes_shows_its_cause_and_its_log(study):
    factors = study.results / "intermediate/factors.parquet"
    factors.write_text("not Parquet")
    failed = study.attempt(TABLE)
    log = study.folder / "logs/associate.log"
    assert failed.returncode == 1
    assert failed.stderr.startswith("Error: ArrowInvalid") and f"Log: {log}\n" in failed.stderr
    assert "Traceback" in log.read_text()


def test_a_late_failure_leaves_the_last_analysis_whole_and_is_not_forgotten(study, finished):
    study.set("methods", ["lasso"])
    study.set("validation.outcome.column", "relapse")
    failed = study.attempt("--keep-going")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "aggregate took" in (study.folder / "logs/aggregate.log").read_text()
    assert (
        "farmselect"
        not in (study.results / "intermediate/published/aggregate/tables/summary.tsv").read_text()
    )
    assert_same_results(study, finished)
    assert study.planned() == {"load_validation/other", "validate/other", "report", "publish"}


def test_a_run_killed_while_it_publishes_is_finished_by_the_next(study, finished):
    (study.results / "report.html").unlink()
    shutil.rmtree(study.folder / "logs")
    run, snakemake = start_until_a_job_runs(study)
    os.killpg(snakemake.pid, signal.SIGKILL)
    run.communicate()
    assert study.run() == {"publish"}
    assert_same_results(study, finished)


@pytest.mark.parametrize(
    ("rule", "file"),
    [
        ("load", "échantillons.tsv"),
        ("load_annotation", "annotation.tsv"),
        ("load_validation", "other.tsv"),
    ],
)
def test_an_input_replaced_after_planning_fails_the_job_that_reads_it(study, finished, rule, file):
    snakefile = study.folder / "Snakefile"
    snakefile.write_text(f"""
include: "{ROOT}/workflow/Snakefile"

with open("data/{file}", "a") as file:
    file.write("\\n")
""")
    failed = study.attempt("--snakefile", snakefile, "--forcerun", rule, "--", "all")
    assert failed.returncode == 1
    assert failed.stderr.startswith(f"Error: data/{file} changed after this run began")
    assert_same_results(study, finished)
    assert rule in {job.partition("/")[0] for job in study.planned()}
