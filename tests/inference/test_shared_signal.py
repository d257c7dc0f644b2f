import numpy as np

from farmpipe.inference.reported_sets import ReportedSet
from farmpipe.inference.shared_signal import shared_signal


def association(adjusted, unadjusted, classes=1):
    """So many of 1,000 genes pass, for each class."""
    genes = np.tile(np.arange(1000), classes)
    q, z = np.where(genes < adjusted, 0.01, 0.5), np.where(genes < unadjusted, -5.0, 0.1)
    return {"gene": genes, "q": q, "unadjusted_z": z}


def test_it_takes_many_genes_and_no_set():
    said = shared_signal([], association(50, 900), False)
    assert "50 are associated with the outcome, at" in said
    assert not shared_signal([], association(49, 49, classes=3), False)
    assert not shared_signal([ReportedSet(np.arange(1), 1.0)], association(900, 900), False)


def test_what_the_factors_carry_counts_unless_covariates_may_explain_it():
    said = shared_signal([], association(0, 900), has_rivals=False)
    assert "900 are associated with the outcome before adjustment" in said
    assert not shared_signal([], association(0, 900), has_rivals=True)
