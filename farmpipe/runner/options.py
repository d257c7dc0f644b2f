"""Snakemake's command line for `farmpipe run`: the packaged settings, and then the user's."""

import os
import re
from argparse import ArgumentError, ArgumentParser, Namespace
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from farmpipe.core.errors import InputError
from farmpipe.runner import WORKFLOW
from farmpipe.runner.allowance import allowed_cores, allowed_memory_mb

PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"
_DRY_RUN = re.compile(r"--dry\S*|-[pkfF]*n[a-zA-Z]*")
_POSSIBLE_TARGET = re.compile(r"(?!all$)[A-Za-z_./][^=]*|--batch.*")
_NO_PAUSE = "100/0s"
"""The usual limit on jobs a second spares a cluster, and delays a local run's exit by a second."""


@dataclass(frozen=True)
class Request:
    """What the options ask of Snakemake."""

    arguments: list[str]
    is_local: bool
    is_dry: bool
    is_quiet: bool
    is_whole_study: bool
    """False if any word might be a target, whose being up to date says nothing of the rest."""
    has_users_logger: bool


def request_of(study: Path, options: list[str], slurm: bool) -> Request:
    """Put the packaged profiles beneath the user's, and limit a local run to its allowance."""
    given, others = _parse(options)
    if given.directory:
        raise InputError("Give the study's folder first, and no --directory: farmpipe run STUDY")
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
    packaged = str(WORKFLOW / "profiles/default")
    first = ["--profile", packaged]
    if slurm:
        first += ["--profile", str(WORKFLOW / "profiles/slurm"), "--executor", "slurm"]
    profiles = given.profile or _profile_of_environment()
    if profiles and not given.profile:
        first += ["--profile", *profiles]
    settings = _settings(study, [*profiles, given.workflow_profile or "profiles/default"])
    settings |= {name: value for name, value in vars(given).items() if value}
    is_local = not slurm and settings.get("executor", "local") == "local"
    loggers = _words(settings.get("logger", []))
    last = [*(_local_limits(settings) if is_local else []), "--logger", *loggers, "farmpipe"]
    # Snakemake accepts `--profile none` only alone, so a packaged profile takes its place.
    line = re.sub("(?<=--profile[=\0])none(?![^\0])", lambda _: packaged, "\0".join(options))
    options = line.split("\0") if options else []
    end = options.index("--") if "--" in options else len(options)
    workflow = ["--snakefile", str(WORKFLOW / "Snakefile"), "--nocolor", "--nolock"]
    return Request(
        [*first, *workflow, *options[:end], *last, *options[end:]],
        is_local,
        is_dry=any(map(_DRY_RUN.fullmatch, options)),
        is_quiet="quiet" in settings,
        is_whole_study=not any(map(_POSSIBLE_TARGET.fullmatch, others)),
        has_users_logger=bool(loggers),
    )


def _parse(options: list[str]) -> tuple[Namespace, list[str]]:
    """Return the few options that matter here, and the other words."""
    parser = ArgumentParser(add_help=False, exit_on_error=False)
    parser.add_argument("--directory", "-d")
    parser.add_argument("--executor", "-e")
    parser.add_argument("--profile", action="append", default=[])
    parser.add_argument("--workflow-profile")
    parser.add_argument("--max-jobs-per-timespan", dest="max-jobs-per-timespan")
    parser.add_argument("--cores", "-c", nargs="?", const="all")
    parser.add_argument("--jobs", "-j", nargs="?", const="all")
    parser.add_argument("--quiet", "-q", nargs="?", const="all")
    parser.add_argument("--resources", nargs="*")
    parser.add_argument("--logger", nargs="+")
    try:
        return parser.parse_known_args(options)
    except ArgumentError as error:
        raise InputError(f"Snakemake stopped: {error}") from None


def _profile_of_environment() -> list[str]:
    """Return the profile that the variable names. A path starts here, and not in the study."""
    profile = os.environ.get(PROFILE_VARIABLE, "none")
    if profile in ("", "none"):
        return []
    path = Path(profile).expanduser()
    return [str(path.absolute()) if path.exists() else profile]


def _settings(study: Path, profiles: list[str]) -> dict[str, Any]:
    """Merge the profiles, from the places that Snakemake documents. It reports a missing one."""
    user = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    site = Path(os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(os.pathsep)[0])
    folders = (study, user / "snakemake", site / "snakemake", study / "profiles")
    settings: dict[str, Any] = {}
    for profile in profiles:
        files = (file for folder in folders for file in _profile_files(folder / profile))
        if file := next(files, None):
            try:
                settings |= yaml.safe_load(file.read_bytes())
            except (yaml.YAMLError, TypeError, ValueError):
                raise InputError(f"The profile {file} must hold keys with values.") from None
    return settings


def _profile_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    names = ("profile.v*+.yaml", "config.v*+.yaml", "profile.yaml", "config.yaml")
    return [file for name in names for file in sorted(path.glob(name), reverse=True)]


def _local_limits(settings: dict[str, Any]) -> list[str]:
    """Return options for the cores and the memory that this process may use, if none are set."""
    limits = ["--max-jobs-per-timespan", settings.get("max-jobs-per-timespan", _NO_PAUSE)]
    if settings.get("cores", settings.get("jobs", "all")) == "all":
        limits += ["--cores", str(allowed_cores())]
    resources = _words(settings.get("resources", []))
    if not any(re.match("mem(_mi?b)?=", resource) for resource in resources):
        limits += ["--resources", *resources, f"mem_mb={allowed_memory_mb()}"]
    return limits


def _words(setting: str | list[str] | dict[str, Any]) -> list[str]:
    """Return a profile's value as it would be written on the command line."""
    if isinstance(setting, dict):
        return [f"{name}={value}" for name, value in setting.items()]
    return [setting] if isinstance(setting, str) else setting
