"""The detail that most readers can skip, in folds."""

from collections.abc import Iterator

import yaml

from farmpipe.report.blocks import Block, Folded, Table, Text
from farmpipe.report.data import ReportData
from farmpipe.report.sections import factors, fits, validation
from farmpipe.report.sections.genes import association, signatures
from farmpipe.report.sections.scores import comparison


def blocks(study: ReportData) -> Iterator[Block]:
    yield Folded("All methods in detail", [*comparison.blocks(study)], "comparison")
    others = [*signatures.others(study)]
    yield Folded("Stability, and the other methods' signatures", others, "selection")
    yield Folded("The strongest single genes", [*association.detail(study)], "associations")
    for cohort in study.validations:
        name, detail = cohort.facts["name"], [*validation.detail(study, cohort)]
        yield Folded(f"Validation in {name}, in detail", detail, f"validation-{name}")
    yield Folded("Factors", [*factors.blocks(study)], "factors")
    yield Folded("How each method was fitted", [*fits.blocks(study)], "fits")
    yield Folded("Versions, input files and config", [*_provenance(study)], "provenance")


def _provenance(study: ReportData) -> Iterator[Block]:
    """Yield what is needed to get these results again. With no date, a rerun is identical."""
    provenance = study.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    yield Text(f"Seed: {study.config.seed}. Code hash: {provenance.code}. Software: {versions}.")
    yield Table(
        "input_files",
        "Input files",
        ["File", "SHA-256"],
        [*provenance.digests.items()],
        style="prose",
    )
    config = yaml.safe_dump(
        study.config.model_dump(mode="json"),
        allow_unicode=True,
        default_flow_style=None,
        sort_keys=False,
    )
    yield Text("The config, with every default filled in:")
    yield Text(config, "code")
