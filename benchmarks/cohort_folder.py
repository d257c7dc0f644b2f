"""A folder of cohorts, and the file that says what to predict in them."""

from pathlib import Path
from typing import Any

from pydantic import Field

from farmpipe.cohorts.loading import load_cohort, load_member
from farmpipe.cohorts.pooling import pool_members
from farmpipe.config.reading import read_yaml, validate_config
from farmpipe.config.section import Section
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError

_SAMPLES = "samples.tsv"
_BINARY = {"column": "label"}
_SURVIVAL = {"type": "survival", "column": "event", "time": "time"}


class Task(Section):
    """What differs from a folder of this name with log values and the usual outcome columns."""

    folder: str | None = None
    scale: str | None = None
    outcome: dict[str, Any] | None = None


class Suite(Section):
    """Which cohorts are averaged together, and which are trained on together."""

    tasks: dict[str, Task] = Field({})
    sets: dict[str, list[str]] = Field({})
    families: dict[str, list[str]] = Field({})
    classes: list[str] = Field([])
    """The cohorts of several classes."""


class CohortFolder:
    """Each subfolder has `expression.tsv.gz` or the like, and `samples.tsv`."""

    def __init__(self, folder: Path, suite: Path | None) -> None:
        """Without a suite, take every subfolder that has `label`, or `time` and `event`."""
        self.folder = folder.resolve()
        names = sorted(table.parent.name for table in self.folder.glob(f"*/{_SAMPLES}"))
        if not names:
            raise InputError(f"No subfolder of {folder} has a {_SAMPLES}.")
        if suite:
            self.suite = Suite.model_validate(read_yaml(suite))
            return
        usual = {name: self._usual_outcome(name) for name in names}
        kinds = {"Binary": _BINARY, "Survival": _SURVIVAL}
        sets = {kind: [n for n in names if usual[n] == keys] for kind, keys in kinds.items()}
        self.suite = Suite(sets={kind: members for kind, members in sets.items() if members})

    def single(self, name: str) -> Dataset:
        return self.cohort(name).data

    def cohort(self, name: str, genes: list[str] | None = None) -> Cohort:
        """Load one cohort, with these genes or with all."""
        entry, outcome = self._settings(name)
        config = validate_config({"data": entry | {"genes": genes}, "outcome": outcome})
        return load_cohort(config.cohort_settings())[0]

    def pooled(self, names: list[str]) -> Dataset:
        """Load cohorts of unrelated patients as one study. The first one names the outcome."""
        entries = [self._settings(n)[0] | {"name": n, "unrelated_ids": True} for n in names]
        config = validate_config({"data": entries, "outcome": self._settings(names[0])[1]})
        members = [load_member(config.member_settings(name), Path()) for name in names]
        return pool_members(members, config.pool_settings())[0].data

    def _settings(self, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the config's `data` and `outcome`."""
        task = self.suite.tasks.get(name, Task())
        folder = self.folder / (task.folder or name)
        matrices = sorted(folder.glob("expression.*"))
        if not matrices:
            raise InputError(f"{folder} has no expression file.")
        outcome = task.outcome or self._usual_outcome(folder.name)
        if outcome is None:
            raise InputError(f"{name} has no label or time column. Give its outcome in the suite.")
        files = {"expression": str(matrices[0]), "samples": str(folder / _SAMPLES)}
        return files | {"scale": task.scale}, outcome

    def _usual_outcome(self, name: str) -> dict[str, str] | None:
        with (self.folder / name / _SAMPLES).open(encoding="utf-8") as table:
            columns = set(table.readline().rstrip().split("\t"))
        if "label" in columns:
            return _BINARY
        return _SURVIVAL if {"time", "event"} <= columns else None
