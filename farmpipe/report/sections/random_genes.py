"""How many random sets of genes did as well as the primary method."""

from collections.abc import Iterator

from farmpipe.evaluation.claims.contrasts import USUAL_SHARE
from farmpipe.methods.references import RandomGenes
from farmpipe.report.blocks import Row, Table
from farmpipe.report.cells import share_cell
from farmpipe.report.citations import Citations
from farmpipe.report.data import ReportData


def shares(study: ReportData) -> Iterator[Table]:
    """Tabulate the share on the held-out samples and in each validation cohort."""
    found = study.verdict.random_genes
    places = {_basis(study).capitalize(): found.held_out}
    places |= {f"Validation cohort {name}": share for name, share in found.validation.items()}
    rows: list[Row] = [
        [place, share_cell(share)] for place, share in places.items() if share is not None
    ]
    if rows:
        yield Table(
            "random_genes",
            f"Random sets of genes that did as well as {study.label(study.primary)}",
            ["Samples", f"Share of {RandomGenes.of(study.config).sets} sets"],
            rows,
            f"Above {USUAL_SHARE:.0%}, many other genes would serve as well. The signature may "
            "still predict, so this never changes the finding.",
            "half",
        )


def procedure(study: ReportData, cite: Citations) -> str:
    """Say how the share was found, for the methods text."""
    return (
        f"Since random genes predict some outcomes {cite('venet')}, each random set's mean over "
        f"{_basis(study)} was compared with that of {study.label(study.primary)}. A set's ridge "
        "penalty maximised its approximate marginal likelihood in the training samples."
    )


def _basis(study: ReportData) -> str:
    if study.leaves_cohorts_out:
        return "the left-out cohorts"
    return f"the first {min(study.evaluation.facts['splits'], RandomGenes.compared_splits)} splits"
