"""Deciding which labels of the outcome's column are its two classes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from farmpipe.cohorts.sample_tables.samples import SampleFilter, matching
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.assumptions import Assumption
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.text import joined, listing, tally
from farmpipe.readers.tables.cells import folded, is_number, label_key

OR = " or "
"""This joins the labels that are merged into one class, to give its name."""
POSITIVE_CLASS = "positive class"
"""The subject of the assumption about which class is positive."""
_PLAIN_CODINGS = (("0", "1"), ("false", "true"))
_EVENTS = frozenset({"dead", "deceased", "died", "death", "event"})
_NO_EVENTS = frozenset({"alive", "living", "censored", "no event"})
_MOST_CLASSES = 6
"""More different numbers than this are a measurement, and no grades or stages."""

_EVENT = r"event|death|dead|died|deceas|mortal|relaps|recur|progress|metasta|fail"
_SPARED = r"censor|cnsr|cens\b|alive|living|surviv(?:ed|es|ing|or)|\bned\b"
_NOT_SPARED = re.compile(rf"\b(?:not|non|un) ?(?:{_SPARED})")
_NO_EVENT = re.compile(
    rf"{_SPARED}|\b(?:no|not|non|never|without) ?(?:{_EVENT}|disease|evidence)(?!.*(?:{_EVENT}))"
    rf"|free(?!z)(?!.*(?:{_EVENT}|surviv))"
)
"""`non_relapse_mortality` and `relapse_free_event` end in an event, and so stand for one."""
_SURVIVAL = re.compile(rf"survival(?!.*(?:{_EVENT}|status|indicator))")
"""An endpoint's status or event is 1 for the event by custom. Survival itself may be 1 too."""
_LEGEND_OF_ZERO = re.compile(r"\b0 \D+")
_LEGEND_BEFORE_ZERO = re.compile(r"\w+ 0\b")


class Classes(NamedTuple):
    """The labels of each class, as the table spells them."""

    negative: list[str]
    positive: list[str]

    @property
    def names(self) -> list[str]:
        return [OR.join(self.negative) or "censored", OR.join(self.positive)]


def settle_labels(
    samples: SampleFilter, settings: OutcomeSettings, trained: Sequence[str], is_pooled: bool
) -> None:
    """Keep the listed classes apart and present, and say which others differ only in case."""
    listed = settings.classes or [settings.positive, settings.negative, *([c] for c in trained)]
    stated = (label for entry in listed for label in {label_key(v): v for v in entry}.values())
    column = samples.table.column(settings.column, "outcome.column")
    column = replace(column, stated_labels=frozenset(stated))
    samples.table = replace(samples.table, columns=samples.table.columns | {column.name: column})
    column = samples.column(settings.column, "outcome.column")
    spellings = {
        (label, cell)
        for label, cell in zip(column.labels(samples.names), column.cells, strict=True)
        if label != cell and folded(label) == folded(cell)
    }
    if spellings:
        merged = joined(f"{cell} is read as {label}" for label, cell in sorted(spellings))
        key = "classes" if settings.type == "multiclass" else "negative"
        text = f"In {column.name}, {merged}. To keep such labels apart, list each as a class."
        samples.notes.append(Assumption("labels", text, samples.outcome_key(key, is_pooled)))


def members_of(
    values: list[str], labels: Collection[str], listed: Collection[str], may_lack: bool = True
) -> list[str]:
    """Return the labels that a class's values stand for, but none `listed` for another class.

    Unless the cohort `may_lack` a class, a value that it lacks is another spelling of a label.
    """
    taken = set(listed).difference(values) if may_lack or set(values) <= set(labels) else set()
    return [label for label in matching(values, labels) if label not in taken]


def keep_classes(samples: SampleFilter, settings: OutcomeSettings, may_lack_one: bool) -> Classes:
    """Find the two classes, and drop the samples that are in neither."""
    classes = _classes(samples, settings, may_lack_one)
    keep_labels(samples, settings.column, classes.positive + classes.negative)
    return classes


def keep_labels(samples: SampleFilter, name: str, wanted: list[str]) -> None:
    """Drop the samples that have none of these labels in the outcome's column."""
    labels = samples.labels(name, "outcome.column")
    samples.drop(f"{name} is missing", [not label for label in labels])
    known = [label for label in labels if label]
    others = sorted(set(known).difference(wanted))
    samples.drop(f"{name} is {listing(others, 5)}", [label not in wanted for label in known])


def known_labels(samples: SampleFilter, name: str) -> list[str]:
    """Return the label of each sample that has one, and refuse a column without any."""
    labels = [label for label in samples.labels(name, "outcome.column") if label]
    if not labels:
        raise TooFewError(f"{name} is missing in all {len(samples.names)} samples.")
    return labels


def _classes(samples: SampleFilter, settings: OutcomeSettings, may_lack_one: bool) -> Classes:
    name = settings.column
    labels = known_labels(samples, name)
    found = sorted(set(labels))
    has = f"{name} has the values {tally(labels)}."
    all_of = ""
    if len(found) > 2 and not settings.time:
        all_of = " To tell them all apart, set outcome.type to multiclass."
    wanted = settings.positive or _plain_positive(found, settings.negative)
    setting = samples.outcome_key("positive", may_lack_one)
    if settings.time and not (settings.positive or settings.negative):
        if wanted:
            _refuse_reversed_status(samples.table.column(name, "outcome.column").name, has, setting)
        wanted = wanted or _named_events(found)
    if not wanted:
        if len(found) == 1 and not may_lack_one:
            raise TooFewError(f"There is only one class: {has} Two are needed.")
        if len(found) > _MOST_CLASSES and all(map(is_number, found)):
            raise InputError(
                f"{name} has {len(found)} different numbers. For a measurement, set outcome.type "
                "to continuous. A follow-up time goes in outcome.time, with type survival."
            )
        what = "an event" if settings.time else "the class to predict"
        raise InputError(
            f"{has} Set outcome.positive to the value or values that mean {what}.{all_of}"
        )
    positive = members_of(wanted, found, settings.negative, may_lack_one)
    negative = members_of(settings.negative, found, wanted, may_lack_one)
    rest = [label for label in found if label not in positive]
    # Where other labels are left over, one of them may be the lacking class under another name.
    is_explained = rest == negative if settings.negative else len(rest) <= 1
    for key, given, matched in (
        ("positive", wanted, positive),
        ("negative", settings.negative, negative),
    ):
        if given and not matched and not (may_lack_one and is_explained):
            fault = TooFewError if len(found) == 1 else InputError
            raise fault(f"No sample has {listing(given)}, the {key} class (outcome.{key}): {has}")
        if absent := [value for value in given if not matching([value], found)]:
            samples.notes.append(f"No sample has {name} {listing(absent)} (outcome.{key}).")
    if both := set(positive) & set(negative):
        raise InputError(f"{min(both)} is in both outcome.positive and outcome.negative.")
    if not negative and len(rest) > 1:
        raise InputError(
            f"{has} Set outcome.negative to those that {listing(positive)} is compared with; "
            f"samples with any other value are left out.{all_of}"
        )
    if not (settings.positive or settings.negative):
        role = "event" if settings.time else "positive class"
        text = f"In {name}, {OR.join(wanted)} is taken as the {role}."
        samples.notes.append(Assumption(POSITIVE_CLASS, text, setting))
    return Classes(negative or rest, positive)


def _refuse_reversed_status(name: str, has: str, setting: str) -> None:
    if may_mark_no_event(name):
        raise InputError(
            f"{has} By its name, 1 or true may mean that there was no event. Set {setting} to the "
            "value that means an event, such as 0 if 1 means censored or alive."
        )


def _named_events(found: list[str]) -> list[str]:
    """Return the labels of an event, if every label says what it is, as `1:DECEASED` does."""
    words = {label: re.sub(r"^[01] ?: ?", "", label_key(label)) for label in found}
    events = [label for label, word in words.items() if word in _EVENTS]
    others = [word for word in words.values() if word not in _EVENTS]
    return events if len(others) <= 1 and _NO_EVENTS.issuperset(others) else []


def _plain_positive(found: list[str], negative: list[str]) -> list[str]:
    keys = set(map(label_key, found))
    return [
        yes for no, yes in _PLAIN_CODINGS if keys <= {no, yes} and not matching(negative, [yes])
    ]


def may_mark_no_event(name: str) -> bool:
    """Tell whether 1 in a column of this name may mean no event, as in `censored` or `alive`."""
    spaced = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    words = re.findall(r"\d+|[^\W\d_]+", spaced)
    text = " ".join(words)
    if {"0", "1"} <= set(words):
        # A legend, as in `drfs_1_event_0_censored` or `dead=1, alive=0`, also describes 0.
        text = (_LEGEND_BEFORE_ZERO if words[-1].isdigit() else _LEGEND_OF_ZERO).sub("", text)
    text = _NOT_SPARED.sub("event", text)
    starts_as_event = re.match(rf"(?:{_EVENT}|status)(?!.*free)", text)
    return bool(_NO_EVENT.search(text) or (_SURVIVAL.search(text) and not starts_as_event))
