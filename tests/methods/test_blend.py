import numpy as np
from sklearn.linear_model import Ridge

from farmpipe.methods import blend
from farmpipe.methods.blend import fit_blend
from tests.simulate import default_folds, prepared, simulate


def test_blends_components_carry_the_penalty_of_ridge_on_the_genes(monkeypatch):
    monkeypatch.setattr(blend, "SIGNAL_TO_NOISE", (1.0,))
    training = prepared("blend", simulate("continuous", n=50))
    fit, genes = (
        fit_blend(training, default_folds(training)).fit,
        training.candidates.T.astype(float),
    )
    ridge = Ridge(alpha=150).fit(genes, training.data.outcome.value - genes @ fit.sparse)
    np.testing.assert_allclose(fit.weights - fit.sparse, ridge.coef_, atol=1e-4)
