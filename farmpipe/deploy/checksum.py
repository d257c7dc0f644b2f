"""The checksum of a model file. Every format from 2 on computes it in this way."""

import hashlib
import json

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.storage.parquet import Facts

CHECKSUM = "checksum"
"""Its key among the facts."""


def checksum(table: Columns, facts: Facts) -> str:
    """Return the SHA-256 of every column and every other fact, however Parquet lays them out."""
    others = {key: value for key, value in facts.items() if key != CHECKSUM}
    digest = hashlib.sha256(json.dumps([others, list(table)]).encode())
    for column in map(np.asarray, table.values()):
        if column.dtype.kind in "OU":
            digest.update(json.dumps(column.tolist()).encode())
        else:
            digest.update(column.astype("<f8").tobytes())
    return digest.hexdigest()
