"""A cohort on disk: its matrix as a Parquet column, and the rest as the file's metadata.

Of counts, only the counts are stored. They are normalised again when they are read.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import TypeAdapter

from farmpipe.core.arrays import Floats
from farmpipe.core.assumptions import restored_notes, stored_notes
from farmpipe.core.cohort import Coding, Cohort, Exclusion, Member, Part
from farmpipe.core.counts import Counts
from farmpipe.core.dataset import Dataset, Technical
from farmpipe.core.gene_lists import GeneLists
from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.outcomes import Outcome, WeightedBinary
from farmpipe.storage.atomic import replacing
from farmpipe.storage.parquet import read_matrix, read_table, write_matrix, write_table

_OUTCOMES = {kind.__name__: kind for kind in (*get_args(Outcome), WeightedBinary)}
_DIGEST_LENGTH = 16


def write_cohort(path: str | Path, cohort: Cohort) -> None:
    write_matrix(path, _stored_values(cohort.data), _facts(cohort))


def cohort_digest(cohort: Cohort, with_remarks: bool = True) -> str:
    """Return a digest of all that is stored, or of all but the notes and the warnings."""
    if not with_remarks:
        parts = [part._replace(notes=[]) for part in cohort.parts]
        cohort = replace(cohort, notes=[], warnings=[], parts=parts)
    digest = hashlib.sha256(json.dumps(_facts(cohort)).encode())
    digest.update(np.ascontiguousarray(_stored_values(cohort.data)).data)
    return digest.hexdigest()[:_DIGEST_LENGTH]


def _facts(cohort: Cohort) -> dict[str, Any]:
    data = cohort.data
    facts = {item.name: getattr(cohort, item.name) for item in fields(cohort)}
    facts["coding"] = cohort.coding.to_facts()
    facts["notes"] = stored_notes(cohort.notes)
    facts["parts"] = [part._asdict() | {"notes": stored_notes(part.notes)} for part in cohort.parts]
    facts["data"] = {
        "outcome_class": type(data.outcome).__name__,
        "outcome": {name: _plain(value) for name, value in asdict(data.outcome).items()},
        "covariates": _plain(data.covariates),
        "groups": _plain(data.groups),
        "floors": list(data.floors.items()),
        "log_depth": _plain(data.log_depth),
        "technical": [list(map(_plain, column)) for column in data.technical],
        "count_rows": [(code, len(counts.values)) for code, counts in data.counts.items()],
    }
    return facts


def read_cohort(path: str | Path) -> Cohort:
    values, facts = read_matrix(path)
    stored = facts["data"]
    arrays = {name: _array(value) for name, value in stored["outcome"].items()}
    outcome = _OUTCOMES[stored["outcome_class"]](**arrays)
    count_rows = dict(stored["count_rows"])
    expression, counts = _restored_values(values, len(facts["genes"]), outcome, count_rows)
    facts["data"] = Dataset(
        expression,
        outcome,
        np.array(stored["covariates"], dtype=np.float64).reshape(-1, expression.shape[1]),
        _array(stored["groups"]),
        dict(stored["floors"]),
        _array(stored["log_depth"]),
        counts,
        tuple(Technical(*map(_array, column)) for column in stored["technical"]),
    )
    facts["coding"] = Coding.from_facts(facts["coding"])
    facts["parts"] = [Part(**_with_tuples(part)) for part in facts["parts"]]
    return Cohort(**_with_tuples(facts))


def write_member(cohort: str | Path, clinical: str | Path, member: Member) -> None:
    """Write one of several training cohorts, with all that pooling needs beside its table."""
    facts = dict(vars(member))
    write_cohort(cohort, facts.pop("cohort"))
    write_table(clinical, facts.pop("cells"), facts)


def read_member(cohort: str | Path, clinical: str | Path) -> Member:
    table, facts = read_table(clinical)
    cells = {name: list(column) for name, column in table.items()}
    return Member(cohort=read_cohort(cohort), cells=cells, **facts)


def read_annotation(path: str | Path | None) -> dict[str, str]:
    """Read each gene's symbol from the annotation stage's file, if the study has one."""
    if not path:
        return {}
    table, _ = read_table(path)
    return dict(zip(table["gene"], table["symbol"], strict=True))


def _with_tuples(facts: dict[str, Any]) -> dict[str, Any]:
    """Restore the time scale, the flows and the assumptions, which JSON holds as lists."""
    flows = {key: [Exclusion(*step) for step in facts[key]] for key in ("sample_flow", "gene_flow")}
    scale, notes = TimeScale(*facts["time_scale"]), restored_notes(facts["notes"])
    return facts | flows | {"time_scale": scale, "notes": notes}


def _stored_values(data: Dataset) -> Floats:
    """Return the expression, with counts in its place in each cohort that has them."""
    if not data.counts:
        return data.expression
    if data.outcome.cohorts is None:
        return data.counts[0].values
    rows = max(len(counts.values) for counts in data.counts.values())
    values = np.zeros((rows, len(data)), dtype=data.expression.dtype)
    values[: len(data.expression)] = data.expression
    members = data.outcome.cohort_rows()
    for cohort, counts in data.counts.items():
        values[: len(counts.values), members[cohort]] = counts.values
    return values


def _restored_values(
    values: Floats, genes: int, outcome: Outcome, count_rows: dict[int, int]
) -> tuple[Floats, dict[int, Counts]]:
    """Return the expression and each cohort's counts, from `_stored_values`."""
    if not count_rows:
        return values, {}
    if outcome.cohorts is None:
        only = Counts(values, genes)
        return only.log_expression(only.profile()), {0: only}
    expression, members, counts = values[:genes].copy(), outcome.cohort_rows(), {}
    for cohort, rows in count_rows.items():
        reads = np.take(values[:rows], members[cohort], axis=1).astype(np.float32, copy=False)
        counts[cohort] = counted = Counts(reads, genes)
        expression[:, members[cohort]] = counted.log_expression(counted.profile())
    return expression, counts


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _array(value: Any) -> Any:
    """Undo `_plain`. The names of classes stay a list."""
    is_numbers = isinstance(value, list) and not any(isinstance(item, str) for item in value[:1])
    return np.array(value) if is_numbers else value


def write_gene_lists(path: str | Path, lists: GeneLists) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(TypeAdapter(GeneLists).dump_json(lists))


def read_gene_lists(path: str | Path | None) -> GeneLists:
    """Read the lists, which are empty for a job that has no such file."""
    if not path:
        return GeneLists()
    return TypeAdapter(GeneLists).validate_json(Path(path).read_bytes())


def read_signatures(paths: Iterable[str | Path]) -> dict[str, GeneLists]:
    """Read the lists of the entries of `compare`, whose files are named after them."""
    return {Path(path).stem: read_gene_lists(path) for path in paths}
