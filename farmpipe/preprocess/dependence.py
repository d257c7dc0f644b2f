"""What adjusting for the factors did to the dependence between genes."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.rows import evenly_spaced

_SAMPLED_GENES = 500
"""Their 124,750 pairs give a smooth histogram, at a small share of the cost of all pairs."""
_BINS = 50
"""From −1 to 1, so each is 0.04 wide."""
_ROUNDING = 1e-5
"""An SD below this is what float32 leaves of a gene that the factors explain."""


def irrepresentable(values: Floats, support: Indices) -> float:
    """Return Γ∞ = ‖X_Sᶜ' X_S (X_S' X_S)⁻¹‖∞ for centred (p, n) `values`, scaled to SD 1.

    The lasso can recover the support S, whatever its signs, only when this is below 1.
    """
    length = _lengths(values)
    chosen = values[support].astype(np.float64) / length[support, None]
    regression = values @ np.linalg.pinv(chosen).astype(values.dtype)
    sums = np.abs(regression).sum(axis=1) / length
    return float(np.delete(sums, support).max(initial=0.0))


def correlation_histogram(before: Floats, after: Floats) -> Columns:
    """Tabulate the density of correlations between evenly spaced genes, in Z and in U."""
    genes = evenly_spaced(np.arange(len(before)), _SAMPLED_GENES)
    edges = np.linspace(-1, 1, _BINS + 1)
    table: Columns = {"correlation": (edges[:-1] + edges[1:]) / 2}
    for name, values in {"before": before[genes], "after": after[genes]}.items():
        unit = values / _lengths(values)[:, None]
        pairs = (unit @ unit.T)[np.triu_indices(len(genes), 1)].clip(-1, 1)
        table[name] = np.histogram(pairs, edges)[0] * (_BINS / 2) / max(len(pairs), 1)
    return table


def _lengths(values: Floats) -> Floats:
    """Return each row's norm; infinite for a gene that the factors explain up to rounding."""
    length = np.sqrt(np.einsum("gi,gi->g", values, values))
    return np.where(length > _ROUNDING * np.sqrt(values.shape[1]), length, np.inf)
