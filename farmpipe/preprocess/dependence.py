"""What adjusting for the factors did to the dependence between genes."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.rows import evenly_spaced

_SAMPLED_GENES = 500
_BINS = 50


def irrepresentable(values: Floats, support: Indices) -> float:
    """Γ∞ = ‖X_Sᶜ' X_S (X_S' X_S)⁻¹‖∞ for the centred rows of (p, n) `values`, scaled to SD 1.

    The lasso can recover the support S, whatever its signs, only when this is below 1.
    """
    length = _lengths(values)
    chosen = values[support].astype(np.float64) / length[support, None]
    regression = values @ np.linalg.pinv(chosen).astype(values.dtype)
    sums = np.abs(regression).sum(axis=1) / length
    return float(np.delete(sums, support).max(initial=0.0))


def correlation_histogram(before: Floats, after: Floats) -> Columns:
    """Densities of the correlation between pairs of evenly spaced genes, in Z and in U."""
    genes = evenly_spaced(np.arange(len(before)), _SAMPLED_GENES)
    edges = np.linspace(-1, 1, _BINS + 1)
    table: Columns = {"correlation": (edges[:-1] + edges[1:]) / 2}
    for name, values in {"before": before[genes], "after": after[genes]}.items():
        unit = values / _lengths(values)[:, None]
        pairs = (unit @ unit.T)[np.triu_indices(len(genes), 1)].clip(-1, 1)
        table[name] = np.histogram(pairs, edges)[0] * (_BINS / 2) / max(len(pairs), 1)
    return table


def _lengths(values: Floats) -> Floats:
    """Each row's norm; infinite for a gene that the factors explain up to rounding."""
    length = np.sqrt(np.einsum("gi,gi->g", values, values))
    return np.where(length > 1e-5 * np.sqrt(values.shape[1]), length, np.inf)
