"""What the name of a status column says about its codes."""

import re

from farmpipe.readers.tables.cells import folded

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
