"""The reporting checklist, which says where the page answers each item of a guideline."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from farmpipe.core.text import joined
from farmpipe.report.blocks import Figure, Folded, Table
from farmpipe.report.data import ReportData

AUTHOR = "For the author to write"
_GUIDELINES = Path(__file__).with_name("templates") / "checklist.yaml"


def checklist(
    study: ReportData, numbers: Mapping[Table | Figure, str], sections: list[str]
) -> dict[str, list[str]]:
    """Return `tables/checklist.tsv`, given the page's numbered blocks and its sections."""
    places = [(title, title) for title in sections]
    for block, number in numbers.items():
        places.append((block.name, number))
    guidelines = study.words.guidelines
    known = yaml.safe_load(_GUIDELINES.read_bytes())
    items = {f"{name} {key}": item for name in guidelines for key, item in known[name].items()}
    return {
        "item": list(items),
        "topic": [item["topic"] for item in items.values()],
        "where": [_where(item, places) for item in items.values()],
    }


def _where(item: Mapping[str, Any], places: list[tuple[str, str]]) -> str:
    patterns = item.get("in", [])
    found = [label for pattern in patterns for name, label in places if fnmatchcase(name, pattern)]
    if not found:
        return AUTHOR
    text = joined(dict.fromkeys(found))
    return f"{text}. {AUTHOR}: {item['author']}" if "author" in item else text


def as_fold(columns: Mapping[str, list[str]]) -> Folded:
    note = "The items are given in short, so check the paper against the guideline's own wording."
    rows = list(zip(*columns.values(), strict=True))
    table = Table(
        "checklist", "Where each item is answered", ["Item", "Topic", "Where"], rows, note, "prose"
    )
    return Folded("Reporting checklist", [table], "checklist")
