import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from farmpipe.cohorts.audit.explained import explained


@pytest.mark.parametrize("term", ["age", "C(code)", "C(site)"])
def test_the_share_explained_is_the_adjusted_r_squared(term):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"age": rng.normal(size=80), "code": rng.integers(0, 4, 80) * 1.0})
    frame["site"] = rng.choice(["a", "b", "c"], 80)
    frame["factor"] = frame.age + 2 * (frame.code == 1) + 2 * (frame.site == "b")
    values = frame[term.strip("C()")].to_numpy(copy=True)
    values[:7] = "" if term == "C(site)" else np.nan
    expected = smf.ols(f"factor ~ {term}", frame[7:]).fit().rsquared_adj
    assert explained(frame.factor.to_numpy()[None], values) == pytest.approx([expected])


def test_a_column_of_names_explains_nothing():
    names = np.array([f"patient {k // 2}" for k in range(40)], dtype=object)
    assert np.isnan(explained(np.arange(40.0)[None], names)).all()
