"""A config with `outcomes`, which stands for one ordinary config for each of them."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter

from farmpipe.config.outcome import OutcomeSettings
from farmpipe.config.outcome_entries import Codings, OutcomeEntry
from farmpipe.config.reading import as_text, validate, validate_config
from farmpipe.config.root import Config
from farmpipe.config.section import Section
from farmpipe.config.values import as_list
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing

MOST_OUTCOMES = 2000

_PLAIN_FOLDER = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,58}[A-Za-z0-9_])?")
_READABLE_LENGTH = 40
_WITH_CLASSES = ("binary", "survival")
"""The kinds of outcome to which `decision` applies."""

Keys = dict[str, Any]


class Target(NamedTuple):
    """One outcome of the study."""

    name: str
    folder: str
    entry: int
    """Its place in `outcomes`."""
    column: str


class _Cohort(Section):
    model_config = ConfigDict(extra="ignore")

    outcomes: Codings = Field({})


class _Listed(Section):
    """The keys that are resolved here. Each outcome's config validates the others."""

    model_config = ConfigDict(extra="ignore")

    outcomes: list[OutcomeEntry] = Field(min_length=1)
    data: _Cohort | list[_Cohort]
    validation: list[_Cohort] = Field([])


@dataclass(frozen=True)
class SeveralOutcomes:
    values: Keys
    """The config as it was typed."""

    @cached_property
    def entries(self) -> list[OutcomeEntry]:
        return validate(_Listed, self.values).outcomes

    @cached_property
    def examples(self) -> list[Config]:
        """A config for each entry, before any file shows which columns a pattern has."""
        targets = (
            Target(entry.name or column, "", place, column)
            for place, entry in enumerate(self.entries)
            for column in [entry.column or f"matching {entry.columns}"]
        )
        return [self.config_of(target) for target in targets]

    def targets(self, columns: Sequence[str]) -> list[Target]:
        """Return the outcomes, given the training tables' columns. An entry beats a pattern."""
        stated = {entry.name or entry.column for entry in self.entries}
        found: list[tuple[str, int, str]] = []
        for place, entry in enumerate(self.entries):
            if entry.columns is None:
                found.append((entry.name or entry.column, place, entry.column))
            elif matches := [name for name in columns if re.search(entry.columns, name)]:
                found += [(name, place, name) for name in matches if name not in stated]
            else:
                raise InputError(
                    f"In outcomes, no column matches {entry.columns}. The columns are "
                    f"{listing(columns, 20)}."
                )
        names = [name for name, _, _ in found]
        self._check_names(names)
        folders = folders_of(names)
        return [Target(name, folders[name], place, column) for name, place, column in found]

    def config_of(self, target: Target, left_out: Sequence[str] = ()) -> Config:
        """Return the config of a study of this outcome alone, without the cohorts `left_out`."""
        entry, keys = self.entries[target.entry], self.values["outcomes"][target.entry]
        outcome = {key: keys[key] for key in keys if key in OutcomeSettings.model_fields}
        values = {key: value for key, value in self.values.items() if key != "outcomes"}
        values["outcome"] = outcome | {"column": target.column}
        if entry.covariates is not None:
            values["covariates"] = keys["covariates"]
        if entry.type not in _WITH_CLASSES and any(e.type in _WITH_CLASSES for e in self.entries):
            values.pop("decision", None)
        if isinstance(values.get("compare"), list):
            values["compare"] = [_directed(row, target.name) for row in values["compare"]]
        try:
            for section in "data", "validation":
                cohorts = [
                    _coded(cohort, target.name, keys.get("subset") or {})
                    for cohort in as_list(values.get(section))
                    if cohort.get("name") not in left_out
                ]
                is_alone = isinstance(values.get(section), dict)
                values[section] = cohorts[0] if is_alone else cohorts
            return validate_config(values)
        except InputError as error:
            raise InputError(f"Outcome {target.name}: {error}") from None

    def states_coding(self, cohort: str | None, outcome: str) -> bool:
        """Tell whether the cohort of this name says how it records the outcome."""
        return any(outcome in _codings(c) for c in self._cohorts() if c.get("name") == cohort)

    def _cohorts(self) -> Iterator[Keys]:
        for section in "data", "validation":
            yield from as_list(self.values.get(section))

    def _check_names(self, names: list[str]) -> None:
        if len(names) > MOST_OUTCOMES:
            raise InputError(
                f"outcomes stands for {len(names):,} outcomes, and a study has at most "
                f"{MOST_OUTCOMES:,}. Narrow the patterns in columns."
            )
        if twice := [name for name, uses in Counter(names).items() if uses > 1]:
            raise InputError(
                f"outcomes has more than one called {listing(twice)}. Give each a name of its own."
            )
        used = {name: "a cohort's outcomes" for c in self._cohorts() for name in _codings(c)}
        for row in self.values.get("compare", []):
            if isinstance(row.get("direction"), dict):
                used |= dict.fromkeys(row["direction"], "a direction in compare")
        for name in used.keys() - set(names):
            raise InputError(
                f"The config has {name} in {used[name]}, and no outcome of that name. The "
                f"outcomes are {listing(names, 20)}."
            )


def validate_study(values: Mapping[str, Any]) -> Config | SeveralOutcomes:
    """Make the typed config of a study with `outcome`, or check one with `outcomes`."""
    if not values.get("outcomes"):
        return validate_config(values)
    if values.get("outcome"):
        raise InputError("The config has both outcome and outcomes. List every one in outcomes.")
    study = SeveralOutcomes({k: value for k, value in as_text(values).items() if value is not None})
    _ = study.examples  # Making them finds every fault that shows without the files.
    return study


def folders_of(names: Sequence[str]) -> dict[str, str]:
    """Return each name as a folder's. One that is not plain ends in a digest, which keeps it apart.

    So does one that differs from another only in case, which some file systems ignore.
    """
    uses, folders = Counter(map(str.casefold, names)), {}
    for name in names:
        folders[name] = name
        if not _PLAIN_FOLDER.fullmatch(name) or uses[name.casefold()] > 1:
            readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:_READABLE_LENGTH]
            digest = hashlib.sha256(name.encode()).hexdigest()[:8]
            folders[name] = f"{readable or 'outcome'}-{digest}"
    return folders


_CODINGS: TypeAdapter[dict[str, Keys]] = TypeAdapter(Codings, config=ConfigDict(defer_build=True))


def _codings(cohort: Keys) -> dict[str, Keys]:
    return _CODINGS.validate_python(cohort.get("outcomes", {}))


def _coded(cohort: Keys, name: str, subset: Keys) -> Keys:
    """Return a cohort's entry with its coding of one outcome, and with that outcome's subset."""
    if cohort.get("outcome"):
        raise InputError(
            "a cohort has the key outcome, in a study with several. Write outcomes there, as in "
            f"outcomes: {{{name}: {{column: NAME}}}}."
        )
    keys = {key: value for key, value in cohort.items() if key != "outcomes"}
    if coding := _codings(cohort).get(name):
        keys["outcome"] = coding
    if subset and isinstance(rules := keys.get("subset", {}), dict):
        shared = subset.keys() & rules.keys()
        narrowed = {column: _both(column, rules[column], subset[column]) for column in shared}
        keys["subset"] = rules | subset | narrowed
    return keys


def _both(column: str, of_cohort: Any, of_outcome: Any) -> list[str]:
    """Return the values of a column that two subsets both keep."""
    kept = [value for value in as_list(of_outcome) if value in as_list(of_cohort)]
    if not kept or isinstance(of_cohort, dict) or isinstance(of_outcome, dict):
        raise InputError(
            f"its subset and that of a cohort both name {column}. They must then list values, "
            "and have one in common."
        )
    return kept


def _directed(row: Any, name: str) -> Any:
    if isinstance(row, dict) and isinstance(row.get("direction"), dict):
        return row | {"direction": row["direction"].get(name, "up")}
    return row
