"""What is taken of a continuous outcome, a covariate or a qPCR cycle before it is modelled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats

LAST_CYCLE = 40.0
"""Where a qPCR run usually ends. Each cycle doubles the product, so this less Ct is a log2."""
UNDETERMINED_CODE = 999.0
"""What some instruments write for a well without a signal."""
MOST_CYCLES = 70.0
"""No run is nearly this long, so a larger value is no Ct."""
LEAST_RAW_CT = 10.0
"""A sample whose median is lower holds differences of cycles (ΔCt)."""


class Transform(NamedTuple):
    apply: Callable[[Floats], Floats]
    undo: Callable[[Floats], Floats]
    bound: float
    """What every value must exceed."""
    form: str
    """How it is written, with braces for the column's name."""


TRANSFORMS = {
    "log": Transform(np.log, np.exp, 0, "log({})"),
    "log1p": Transform(np.log1p, np.expm1, -1, "log(1 + {})"),
}
"""By their names in configs and model files, where `none` leaves a value as it is."""
