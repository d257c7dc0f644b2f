"""Writes survival_sksurv.tsv from the simulated survival.tsv. Run it in this folder.

The first 50 samples are the training set. `exact_time` is used because scikit-survival lets a
censoring at the time of an event count against that event's weight, and farmpipe does not.
"""

from pathlib import Path

import numpy as np
import sksurv
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.util import Surv

HORIZON = 4.0

table = np.genfromtxt("survival.tsv", names=True)
outcome = Surv.from_arrays(table["event"] == 1, table["exact_time"])
training = outcome[:50]
held_out = (np.arange(len(table)) >= 50) & (outcome["time"] < training["time"].max())
test, score = outcome[held_out], table["score"][held_out]
values = {
    "held_out": np.flatnonzero(held_out),
    "auc": cumulative_dynamic_auc(training, test, score, [HORIZON])[0],
    "brier": brier_score(training, test, 0.5 ** np.exp(score), [HORIZON])[1],
    "c_index": concordance_index_censored(test["event"], test["time"], score)[:1],
}
lines = ["\t".join([name, *(f"{value:.12g}" for value in row)]) for name, row in values.items()]
header = f"# scikit-survival {sksurv.__version__}"
Path("survival_sksurv.tsv").write_text("\n".join([header, *lines, ""]))
