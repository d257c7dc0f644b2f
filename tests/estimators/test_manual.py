"""The examples of docs/python.md, run one after another as a reader would."""

import re
import shutil

import pandas as pd
from sklearn.metrics import roc_auc_score

from tests.simulate import cohort
from tests.study import ROOT, TWO_GENES


def test_every_example_runs_and_does_what_the_page_says(binary_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(binary_study.model("panel").parent, "results/models")
    new = cohort(p=300, n=30, seed=1, **TWO_GENES)
    pd.DataFrame(new.data.expression, new.genes, new.samples).to_csv("new.tsv", sep="\t")
    page, names = (ROOT / "docs/python.md").read_text(encoding="utf-8"), {}
    examples = re.findall(r"^```python\n(.*?)^```$", page, re.S | re.M)
    assert 2 * len(examples) == page.count("```")
    for number, example in enumerate(examples, start=1):
        exec(compile(example, f"example {number} of python.md", "exec"), names)

    X, y, true_genes = names["X"], names["y"], set(names["true_genes"])
    assert names["panel"].support_.sum() == 17
    assert roc_auc_score(y[200:], names["panel"].decision_function(X[200:])) > 0.5
    assert names["subtypes"].coef_.shape == (3, 500)
    assert names["cox"].score(X[200:], names["follow_up"][200:]) > 0.5
    assert names["cox"].coef_[0] > 0 > names["cox"].coef_[1]
    assert [bool(true_genes & set(genes)) for genes in names["evidence"].credible_sets_].count(
        True
    ) > 2
    assert names["table"].index.tolist() == new.samples
