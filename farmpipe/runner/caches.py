"""Keep a run's caches out of a home folder that is full or read-only, perhaps on nodes alone."""

import os
from pathlib import Path

from farmpipe.core.caches import ROOT_VARIABLE, user_cache
from farmpipe.runner.guard import STATE

_IN_STUDY = STATE / "cache"
_USERS_ROOT_VARIABLE = "FARMPIPE_USERS_CACHE"
"""Gives jobs the value of XDG_CACHE_HOME that the user had."""


def snakemakes_cache(study: Path) -> dict[str, str]:
    """Return the variables that move Snakemake's cache, which serves one run, into the study."""
    return {
        ROOT_VARIABLE: str(study.absolute() / _IN_STUDY),
        _USERS_ROOT_VARIABLE: os.environ.get(ROOT_VARIABLE, ""),
    }


def choose_jobs_cache() -> None:
    """Have this job keep kernels and fonts in the user's cache or, without room, in the study."""
    if _USERS_ROOT_VARIABLE in os.environ:
        os.environ[ROOT_VARIABLE] = os.environ[_USERS_ROOT_VARIABLE]
    if not user_cache("farmpipe"):
        os.environ[ROOT_VARIABLE] = str(_IN_STUDY.absolute())
        os.environ.setdefault("MPLCONFIGDIR", str(_IN_STUDY.absolute() / "matplotlib"))
