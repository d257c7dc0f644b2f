import pandas as pd
import pytest

from simulations.calibration import rates, studies
from simulations.calibration.null_designs import Sources
from tests.simulate import simulate


@pytest.mark.parametrize(("hits", "failed"), [(16, False), (17, True)])
def test_a_rate_fails_only_if_its_whole_interval_is_beyond_the_limit(hits, failed):
    # R's binom.test gives 4.6% and 5.03% as the lower ends.
    text = rates.rate(pd.Series(range(200)) < hits, rates.Column("", at_most=0.05))
    assert text.endswith(rates.FAILED) == failed


def test_a_study_of_a_null_design_reaches_the_table(monkeypatch):
    monkeypatch.setattr(studies, "SPLITS", 3)
    sources = Sources([simulate(n=50, p=2000).expression.astype(float)], None)
    records = pd.DataFrame(studies.null_study(sources, "Small", 0), columns=["question", "answer"])
    assert dict(records.to_numpy())["finding"] is False
    assert "| Small | 1 | 0.0% (0.0 to 97.5) |" in rates.report(
        records.assign(design="Small", run=0)
    )
