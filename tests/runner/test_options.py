"""What Snakemake makes of the packaged profiles, the user's, and the options."""

import os
from pathlib import Path

import pytest
from snakemake.cli import parse_args

from farmpipe.core.errors import InputError
from farmpipe.runner import options as runner_options
from farmpipe.runner.options import PROFILE_VARIABLE, request_of

PROFILES = {
    "site": "jobs: 7",
    "mine": "jobs: 9",
    "limited": "{cores: 2, resources: {gpu: 1}}",
    "home/snakemake/grid": "{executor: slurm, jobs: 5}",
}


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    for name, settings in PROFILES.items():
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "config.yaml").write_text(settings)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(PROFILE_VARIABLE, "")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(runner_options, "allowed_cores", lambda: 3)
    monkeypatch.setattr(runner_options, "allowed_memory_mb", lambda: 5000)


def requested(options, slurm=False):
    return request_of(Path(), options.split(), slurm)


def parsed(options, slurm=False):
    arguments = requested(options, slurm).arguments
    del os.environ[PROFILE_VARIABLE]
    return parse_args(arguments)[1]


@pytest.mark.parametrize(
    ("variable", "options", "jobs"),
    [
        ("site", "", 7),
        ("site", "--jobs 3", 3),
        ("site", "--profile mine", 9),
        ("site", "--profile none", 200),
        ("none", "--profile=none --workflow-profile none", 200),
    ],
)
def test_the_users_profile_adds_to_the_packaged_ones(monkeypatch, variable, options, jobs):
    monkeypatch.setenv(PROFILE_VARIABLE, variable)
    args = parsed(options, slurm=True)
    assert (args.jobs, args.executor, args.rerun_incomplete) == (jobs, "slurm", True)
    assert set(args.resources) == {"slots"} and args.cores is None


@pytest.mark.parametrize(
    ("options", "cores", "resources"),
    [
        ("", 3, {"mem_mb": 5000}),
        ("--cores all", 3, {"mem_mb": 5000}),
        ("-c8 -- load", 8, {"mem_mb": 5000}),
        ("--resources mem_mb=9000", 3, {"mem_mb": 9000}),
        ("--resources mem=9GB", 3, {"mem_mb": 9000}),
        ("--profile limited", 2, {"mem_mb": 5000, "gpu": 1}),
        ("--profile grid", None, {}),
        ("--executor slurm", None, {}),
    ],
)
def test_only_a_local_run_stays_within_its_allowance(options, cores, resources):
    args = parsed(options)
    assert args.cores == cores
    assert {name: args.resources[name].value for name in args.resources} == resources


def test_a_local_run_leaves_no_timer_to_wait_for():
    assert parsed("").max_jobs_per_timespan.timespan == 0


@pytest.mark.parametrize(
    ("options", "is_dry", "is_whole_study"),
    [
        ("--cores 2 --config seed=2 --retries 3 all", False, True),
        ("-np", True, True),
        ("--dry-run results/report.html", True, False),
        ("--nocolor --until load", False, False),
    ],
)
def test_dry_runs_and_targets_are_told_from_the_options(options, is_dry, is_whole_study):
    request = requested(options)
    assert (request.is_dry, request.is_whole_study) == (is_dry, is_whole_study)


@pytest.mark.parametrize("options", ["--direc other", "-d other"])
def test_a_second_folder_is_refused(options):
    with pytest.raises(InputError, match="--directory"):
        requested(options)
