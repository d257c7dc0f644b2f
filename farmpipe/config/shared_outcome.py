"""One outcome for cohorts that each record it in their own way: its defaults, unit and horizon."""

from typing import Any, NamedTuple

from farmpipe.config.entries import DataSettings
from farmpipe.config.outcome import DateSettings, OutcomeSettings
from farmpipe.core.choices import DAYS, TimeUnit, is_same_time

_INHERITED_WITH_COLUMN = {"column", "missing", "time", "censoring_weights"}
_CLASSES = {"positive", "negative"}


class StudyTime(NamedTuple):
    unit: TimeUnit | None
    horizon: float | None
    """In that unit."""


def completed(entries: Any, default: Any) -> Any:
    """Fill in the outcome of an entry, or of each in a list, before any is validated.

    One without a column says only what differs from the default. The horizon and the unit are left
    out, since it matters later whether the entry stated them itself.
    """
    if isinstance(entries, list):
        return [completed(entry, default) for entry in entries]
    own = entries.get("outcome") if isinstance(entries, dict) else None
    if not (isinstance(own, dict) and isinstance(default, dict)):
        return entries
    inherited = {"type", "classes"}
    if "column" not in own:
        inherited |= _INHERITED_WITH_COLUMN
        if _CLASSES.isdisjoint(own):
            inherited |= _CLASSES
    return entries | {"outcome": {key: default[key] for key in default if key in inherited} | own}


def study_time(default: OutcomeSettings, entries: list[DataSettings]) -> StudyTime:
    """Return the one unit and horizon of the training cohorts, or refuse those that disagree."""
    outcomes = {entry.name or "data": entry.outcome or default for entry in entries}
    timed = {name: outcome for name, outcome in outcomes.items() if outcome.time}
    unit = default.unit or _unit_of_entries(timed, default)
    horizon, source = default.horizon, "outcome"
    for name, outcome in timed.items():
        if outcome.horizon is None:
            continue
        own = outcome.horizon
        if outcome.unit and unit and outcome.unit != unit:
            own = own * DAYS[outcome.unit] / DAYS[unit]
        if horizon is None:
            horizon, source = own, name
        elif not is_same_time(own, horizon):
            raise ValueError(
                f"the horizon of {name} ({outcome.horizon:g}) is not that of {source}, and cohorts "
                "that train together need one. Give it once, in outcome. If their times are in "
                "different units, set unit in each outcome"
            )
    if timed and default.type == "binary" and horizon is None:
        raise ValueError(f"the outcome of {min(timed)} has a time, so it needs a horizon")
    return StudyTime(unit, horizon)


def _unit_of_entries(
    timed: dict[str, OutcomeSettings], default: OutcomeSettings
) -> TimeUnit | None:
    """Return the longest of the cohorts' units, where the default outcome states none."""
    units = {name: outcome.unit for name, outcome in timed.items() if outcome.unit}
    if not units:
        return None
    if unstated := [name for name in timed if name not in units]:
        raise ValueError(
            f"{min(units)} states its unit of time, and {unstated[0]} does not. Set outcome.unit, "
            "which holds for every cohort without its own"
        )
    if default.horizon and len(set(units.values())) > 1:
        raise ValueError("the cohorts' units of time differ, so outcome.horizon needs outcome.unit")
    return max(units.values(), key=DAYS.__getitem__)


def entry_outcome(
    entry: DataSettings, default: OutcomeSettings, time: StudyTime
) -> OutcomeSettings:
    """Return a cohort's outcome with all that it inherits. Its horizon is in the study's unit."""
    own = entry.outcome or default
    inherited: dict[str, Any] = {
        "transform": own.transform or default.transform,
        "censoring_weights": own.censoring_weights and default.censoring_weights,
    }
    if own.time:
        inherited |= {"unit": own.unit or time.unit, "horizon": time.horizon}
    return OutcomeSettings(**dict(own) | inherited)


def states_unit(entry: DataSettings, default: OutcomeSettings) -> bool:
    """Tell whether a cohort's unit of time is certain, and not merely the default's."""
    has_dates = isinstance((entry.outcome or default).time, DateSettings)
    return has_dates or bool(entry.outcome and entry.outcome.unit)
