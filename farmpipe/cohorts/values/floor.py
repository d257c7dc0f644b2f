"""Putting abundances with a floor, such as TPM or CPM, on the one scale log2(x + 1).

A file of log2(x + c) has every undetected gene at log2(c). The smaller the pseudocount c, the
further those lie below the detected genes, and the more a gene varies by being detected or not.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.values.detection import ROUNDING, lowest_values
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.rows import evenly_spaced
from farmpipe.preprocess.normalise import BLOCK_VALUES

_EXPRESSED = 1.0
"""log2(x + 1) of one TPM or CPM, which is ten reads in a library of ten million."""

_GLANCE_GENES, _GLANCE_SAMPLES = 20_000, 100
"""So many genes and samples show the floor as well as all would, at a fixed cost."""
_LEAST_TOP = 5.0
"""A hundredth of the detected log2 abundances pass this. Clipped ratios and z-scores never do."""
_MOST_IN_TRAINING = 1.0
"""A higher floor is that of a clipped array or of a variance-stabilising transformation."""
_MOST_IN_NEW_FILES = 10.0
"""Where the model is known to be of abundances, a floor up to this is a pseudocount too."""


class Floor(NamedTuple):
    pseudocount: float | None
    """The c of log2(x + c), which becomes `Coding.pseudocount`."""
    level: float | None
    """The cohort's entry in `Dataset.floors`."""
    notes: list[str]


def training_floor(values: Floats, samples: Indices, scale: str) -> Floor:
    """Find the floor of a training file's `values`, and change logged ones in place by it."""
    glance = _glance(values, samples)
    standard = "A gene counts as expressed where x is at least 1."
    if scale == "linear":
        if _pseudocount(np.log2(1 + np.maximum(glance, 0))) == 1:
            text = f"Many values x are 0 or less, as undetected genes are. {standard}"
            note = Assumption("floor", text, "scale: as_is, on log2(x + 1)")
            return Floor(1.0, _EXPRESSED, [note])
    elif scale == "log":
        found = _pseudocount(glance)
        if found is not None and found <= _MOST_IN_TRAINING:
            _change_pseudocount(values, found)
            note = Assumption("floor", f"{_shown(found)} {standard}", "scale: as_is")
            return Floor(found, _EXPRESSED, [note])
    return Floor(None, None, [])


def new_floor(values: Floats, samples: Indices, trained: float, setting: str) -> Floor:
    """Change new logged `values` in place, by their own pseudocount or else the `trained` one."""
    found = _pseudocount(_glance(values, samples))
    if found is None or found > _MOST_IN_NEW_FILES:
        found = trained
        text = (
            "The file does not show its pseudocount, so the model's is assumed: the values are "
            f"read as {_form(trained)} of an abundance x. With another pseudocount, give x itself "
            f"and set {setting} to linear. For logs of another platform, set it to as_is."
        )
    elif found == trained or (trained == 0 and len(samples) == 1 and round(found) == 0):
        # One sample cannot show that its floor follows its depth.
        found, text = trained, ""
    else:
        text = f"{_shown(found)} To use them as they are, set {setting} to as_is."
    _change_pseudocount(values, found)
    return Floor(found, None, [Assumption("floor", text, "scale: as_is")] if text else [])


def _glance(values: Floats, samples: Indices) -> Floats:
    genes = evenly_spaced(np.arange(len(values)), _GLANCE_GENES)
    return values[np.ix_(genes, evenly_spaced(samples, _GLANCE_SAMPLES))]


def _pseudocount(logs: Floats) -> float | None:
    """Return the c for which (genes, samples) values are log2(x + c), if they have a floor.

    Floors that differ by sample, as those of log CPM do by depth, give the nearest whole number.
    """
    lowest, has_floor = lowest_values(logs)
    if has_floor.mean() < 0.5:
        return None
    detected = logs[logs > lowest]
    if not len(detected) or np.quantile(detected, 0.99) < _LEAST_TOP:
        return None
    floors = lowest[has_floor]
    found = float(np.exp2(np.median(floors)))
    # Three digits undo the rounding of the file's values.
    return float(f"{found:.3g}") if np.ptp(floors) < ROUNDING else float(np.rint(found))


def _change_pseudocount(values: Floats, pseudocount: float) -> None:
    """Turn log2(x + pseudocount) into log2(x + 1), in place."""
    if pseudocount == 1:
        return
    size = 1 + BLOCK_VALUES // values.shape[1]
    for start in range(0, len(values), size):
        block = values[start : start + size]
        # Under a pseudocount above 1, a value below the floor could have no log.
        abundances = np.maximum(np.exp2(block) - pseudocount, 0 if pseudocount > 1 else -1)
        block[:] = np.log2(abundances + 1)


def _form(pseudocount: float) -> str:
    return f"log2(x + {pseudocount:g})" if pseudocount else "log2(x)"


def _shown(pseudocount: float) -> str:
    taken = "" if pseudocount == 1 else ", and analysed as log2(x + 1)"
    return (
        "Many genes share each sample's lowest value, as undetected ones do. So the values are "
        f"read as {_form(pseudocount)} of an abundance x, such as TPM or CPM{taken}."
    )
