"""The detail that most readers can skip, in folds."""

from collections.abc import Iterator

from farmpipe.report.blocks import Block, Folded
from farmpipe.report.data import ReportData
from farmpipe.report.sections import (
    association,
    comparison,
    factors,
    fits,
    provenance,
    signatures,
    validation,
)


def blocks(study: ReportData) -> Iterator[Block]:
    parts = [
        ("comparison", "All methods in detail", comparison.blocks(study)),
        ("selection", "Stability, and the other methods' signatures", signatures.others(study)),
        ("associations", "The strongest single genes", association.detail(study)),
        *(
            (
                f"validation-{name}",
                f"Validation in {name}, in detail",
                validation.detail(study, own),
            )
            for name, own in zip(study.verdict.validation, study.validations, strict=True)
        ),
        ("factors", "Factors", factors.blocks(study)),
        ("fits", "How each method was fitted", fits.blocks(study)),
        ("provenance", "Versions, input files and config", provenance.blocks(study)),
    ]
    for anchor, summary, content in parts:
        if inner := list(content):
            yield Folded(summary, inner, anchor)
