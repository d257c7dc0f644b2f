"""The table of each gene's association with the outcome, on the whole cohort."""

import numpy as np

from farmpipe.core.cohort import read_cohort
from farmpipe.inference.association import association_table
from farmpipe.methods.run import prepare
from farmpipe.stages.train import File, read_factors, read_standardized
from farmpipe.storage import parquet
from farmpipe.storage.tsv import write_tsv

_EFFECTS = {
    "binary": "difference in log expression between the classes",
    "continuous": "change in log expression per unit of the outcome",
    "survival": "log hazard ratio per SD",
}


def associate(
    *, cohort: File, standardized: File, factors: File, table: File, association: File
) -> None:
    loaded = read_cohort(cohort)
    data, scaled = loaded.data, read_standardized(standardized)
    training = prepare("factors_only", data, {}, scaled=scaled, factors=read_factors(factors))
    genes = association_table(training)
    genes["gene"] = [loaded.genes[row] for row in genes["gene"]]
    test = "Cox score test" if data.outcome.kind == "survival" else "t test"
    kept = np.abs(genes["z"][genes["kept_by_map"]])
    facts = {
        "test": test if data.groups is None else f"{test} with a variance robust to groups",
        "effect": _EFFECTS[data.outcome.kind],
        "map_threshold": float(kept.min()) if len(kept) else None,
    }
    write_tsv(table, genes)
    parquet.write_table(association, genes, facts)
