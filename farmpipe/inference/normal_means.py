"""MAP thresholding of independent normal means: model selection where the design is X = I."""

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.methods.map.evidence import GScale, KnownVariance
from farmpipe.methods.map.priors import geometric


def kept_by_map(z: Floats, g: GScale, q: float = 0.5) -> Mask:
    """Return which of the values z ~ N(mean, 1) the posterior mode gives a mean other than 0.

    The best model of each size holds the largest |z|, so one sort finds the mode. The prior on the
    size is geometric, and a non-zero mean has the prior N(0, g).
    """
    order = np.argsort(-np.abs(z), kind="stable")
    gains = np.append(0.0, np.cumsum(np.square(z[order], dtype=np.float64)))
    evidence = KnownVariance(g).log_bayes_factor(np.arange(len(z) + 1), gains)
    kept = np.zeros(len(z), dtype=bool)
    kept[order[: np.argmax(evidence + geometric(q, len(z), len(z)))]] = True
    return kept
