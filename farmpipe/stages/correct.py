"""Correct each outcome's p-value for the number of outcomes."""

import json
from collections.abc import Sequence
from pathlib import Path

from farmpipe.evaluation.claims.outcomes import corrections
from farmpipe.storage.atomic import replacing
from farmpipe.storage.parquet import read_facts


def correct(*, evaluations: Sequence[Path], corrected: Path) -> None:
    """Write each outcome's `Correction`, by the folder of its evaluation."""
    p_values = {path.parent.name: read_facts(path)["p"] for path in evaluations}
    with replacing(corrected) as temporary:
        temporary.write_text(json.dumps(corrections(p_values)))
