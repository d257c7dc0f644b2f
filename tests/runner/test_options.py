"""What Snakemake is given, from the packaged profiles, the user's, and the options."""

import pytest

from farmpipe.commands.run import WORKFLOW
from farmpipe.core.errors import InputError
from farmpipe.runner.snakemake_api import command_line

PACKAGED = [str(WORKFLOW / "profiles" / name) for name in ("default", "slurm")]


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    for name, jobs in (("site", 7), ("mine", 9)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.yaml").write_text(f"jobs: {jobs}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


def parsed(options, profiles=PACKAGED):
    return command_line.parse_options(options.split(), profiles)[1]


@pytest.mark.parametrize(
    ("variable", "options", "jobs"),
    [
        ("site", "", 7),
        ("site", "--jobs 3", 3),
        ("site", "--profile mine", 9),
        ("site", "--profile none", 200),
        ("none", "--workflow-profile none", 200),
    ],
)
def test_the_users_profile_adds_to_the_packaged_ones(monkeypatch, variable, options, jobs):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", variable)
    args = parsed(options)
    assert (args.jobs, args.executor, args.nolock) == (jobs, "slurm", True)


def test_a_profile_that_does_not_exist_is_named(monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "absent")
    with pytest.raises(InputError, match=r"^Snakemake stopped: profile directory given \(absent"):
        parsed("")


@pytest.mark.parametrize(
    ("options", "cores", "memory"),
    [
        ("", 3, 5000),
        ("--cores all", 3, 5000),
        ("--cores 8", 8, 5000),
        ("--resources mem_mb=9000", 3, 9000),
        ("--resources mem=9GB", 3, 9000),
    ],
)
def test_a_local_run_stays_within_its_allowance(monkeypatch, options, cores, memory):
    monkeypatch.setattr(command_line, "allowed_cores", lambda: 3)
    monkeypatch.setattr(command_line, "allowed_memory_mb", lambda: 5000)
    args = parsed(options, PACKAGED[:1])
    assert (args.cores, args.resources["mem_mb"].value) == (cores, memory)
    assert list(args.resources) == ["mem_mb"]


def test_the_submitting_machine_does_not_limit_a_clusters_jobs():
    assert not parsed("").resources
