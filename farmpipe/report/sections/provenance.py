"""What is needed to get these results again. It holds no date, so that a rerun is identical."""

from collections.abc import Iterator

import yaml

from farmpipe.report.blocks import Block, Table, Text
from farmpipe.report.data import (
    ReportData,
)


def blocks(study: ReportData) -> Iterator[Block]:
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
