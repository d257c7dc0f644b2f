"""Reading an outcome of several classes, and matching its classes between cohorts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from farmpipe.cohorts.ids import sorted_labels
from farmpipe.cohorts.outcomes.classes import OR, keep_labels, known_labels, members_of
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.core.outcomes import Multiclass
from farmpipe.core.text import counted, joined, listing, tally
from farmpipe.readers.tables.cells import label_key

_MOST_CLASSES = 50
"""Each class costs a fit. A column with more is an id or a measurement."""
_FEWEST_CLASSES = 3
_MOST_NAMED = 8


def read_classes(
    samples: SampleFilter, settings: OutcomeSettings, trained: Sequence[str], is_pooled: bool
) -> Multiclass:
    """Drop the samples of no class, and return the others' classes, or those `trained` on."""
    name, labels = settings.column, known_labels(samples, settings.column)
    found = sorted_labels(labels)
    listed = settings.classes or [[label] for label in trained or found]
    if len(listed) > _MOST_CLASSES:
        raise InputError(
            f"{name} has {len(listed):,} classes, and at most {_MOST_CLASSES} can be told apart. "
            "List the wanted ones in outcome.classes, or set outcome.type to continuous."
        )
    stated, may_lack = set(chain(*listed)), bool(trained) or is_pooled
    members = [members_of(values, found, stated, may_lack) for values in listed]
    if twice := [label for label, uses in Counter(chain(*members)).items() if uses > 1]:
        raise InputError(f"{twice[0]} is in two entries of outcome.classes.")
    if not any(members):
        raise InputError(
            f"No sample is of {listing(class_names(listed), _MOST_NAMED)}: {name} has the values "
            f"{tally(labels)}. Set outcome.classes to these, in the order of the study's classes."
        )
    code_of = {label: code for code, spellings in enumerate(members) for label in spellings}
    keep_labels(samples, name, list(code_of))
    codes = [code_of[label] for label in samples.labels(name, "outcome.column")]
    # The table's spelling is the class's, since YAML may have made `yes` true, or `01` 1.
    spelled = [
        spellings if len(spellings) == len(given) else given
        for spellings, given in zip(members, listed, strict=True)
    ]
    outcome = Multiclass(np.array(codes, dtype=np.float64), class_names(spelled))
    return as_classes(outcome, trained) if trained else outcome


def class_names(listed: Sequence[Sequence[str]]) -> list[str]:
    """Name the entries of `outcome.classes`."""
    return [OR.join(values) for values in listed]


def as_classes(outcome: Multiclass, study: Sequence[str]) -> Multiclass:
    """Return a cohort's outcome in the study's classes: by name, or else by their order."""
    code_of = {_key(name): code for code, name in enumerate(study)}
    codes = [
        study.index(name) if name in study else code_of.get(_key(name)) for name in outcome.classes
    ]
    if None in codes:
        if len(codes) != len(study) or any(code not in (None, at) for at, code in enumerate(codes)):
            raise InputError(
                f"The classes {listing(outcome.classes, _MOST_NAMED)} cannot be matched with the "
                f"study's {listing(study, _MOST_NAMED)}. In outcome.classes, use the study's "
                "names, or list one entry for each of its classes, in its order."
            )
        return replace(outcome, classes=list(study))
    value = np.array(codes, dtype=np.float64)[outcome.value.astype(int)]
    return replace(outcome, value=value, classes=list(study))


def all_classes(outcomes: Sequence[Multiclass]) -> list[str]:
    """Return every class that any of these outcomes has, as the first of them spells it."""
    names: list[str] = []
    for outcome in outcomes:
        known, keys = set(map(_key, names)), Counter(map(_key, outcome.classes))
        names += [
            name for name in outcome.classes if _key(name) not in known or keys[_key(name)] > 1
        ]
    return sorted_labels(set(names))


def check_training_classes(outcome: Multiclass, name: str) -> None:
    """Refuse too few classes, and name those that are too small to train on and test."""
    sizes = np.bincount(outcome.value.astype(int), minlength=len(outcome.classes)).tolist()
    counts = dict(zip(outcome.classes, sizes, strict=True))
    large = [label for label, count in counts.items() if count >= FEWEST_TO_TELL]
    if len(counts) < _FEWEST_CLASSES:
        raise InputError(
            f"{name} has only {joined(counts)}, and a multiclass outcome has {_FEWEST_CLASSES} "
            "classes or more. For two, set outcome.type to binary, with outcome.positive."
        )
    if len(large) == len(counts):
        return
    small = (
        f"{label} ({counted(n, 'sample')})" for label, n in counts.items() if label not in large
    )
    remedy = "Add samples, or merge classes as in outcome.classes: [[A, B], C, D]."
    if len(large) >= _FEWEST_CLASSES:
        remedy = (
            f"To leave such a class out, set outcome.classes: [{listing(large, _MOST_CLASSES)}]. "
            "To merge it with another, list the two together there, as in [[A, B], C, D]."
        )
    elif len(large) == 2:
        remedy += f" To compare {joined(large)} alone, make the outcome binary."
    raise TooFewError(
        f"A class needs {FEWEST_TO_TELL} samples, and these of {name} are too small: "
        f"{listing(small, _MOST_NAMED)}. {remedy}"
    )


def _key(name: str) -> frozenset[str]:
    return frozenset(map(label_key, name.split(OR)))
