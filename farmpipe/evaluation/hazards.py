"""Cox fits and Kaplan-Meier curves. Only survival studies import this file, and statsmodels."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe.core.arrays import Floats, Indices
from farmpipe.evaluation.intervals import ALPHA
from farmpipe.evaluation.standard_errors import Estimates, finite_only, sandwich


def fit_cox(
    design: Floats, time: Floats, event: Floats, clusters: Indices | None = None
) -> tuple[Estimates, Floats]:
    """Fit Cox's model with Breslow ties to a (q, n) design of full rank whose rows are of size 1.

    Also gives each row's p-value in Grambsch and Therneau's test of proportional hazards, which
    correlates the scaled Schoenfeld residuals with the ranks of the event times.
    """
    # Ranks leave the fit as it is, and keep a time of 0 apart from the start of follow-up.
    ranks = 1.0 + np.unique(time, return_inverse=True)[1]
    model = PHReg(ranks, design.T, status=event, ties="breslow")
    with warnings.catch_warnings():
        # A coefficient that runs off to infinity is found from its standard error.
        warnings.simplefilter("ignore")
        try:
            result = model.fit(maxiter=25)
        except np.linalg.LinAlgError:
            # The events say nothing about some combination of the terms.
            unknown = np.full(len(design), np.nan)
            return Estimates(unknown, np.diag(unknown), np.inf), unknown
        bread, schoenfeld = result.cov_params(), result.schoenfeld_residuals[event == 1]
        coefficients = finite_only(result.params, bread)
        proportional = _proportional_hazards(schoenfeld, bread, time[event == 1])
        fit = Estimates(coefficients, bread, np.inf)
        if clusters is not None:
            residuals = np.nan_to_num(result.score_residuals).T
            fit = Estimates(coefficients, *sandwich(bread, residuals, clusters))
    return fit, np.where(np.isnan(coefficients), np.nan, proportional)


def kaplan_meier(time: Floats, event: Floats) -> pd.DataFrame:
    """Return the steps from 0 to the last follow-up, with Greenwood's log-log interval."""
    with np.errstate(divide="ignore", invalid="ignore"):
        curve = SurvfuncRight(time, event)
        survival = np.append(1.0, curve.surv_prob)
        error = np.append(0.0, curve.surv_prob_se) / (survival * -np.log(survival))
        widening = np.exp(ndtri(1 - ALPHA / 2) * error)
        steps = {
            "survival": survival,
            "low": survival**widening,
            "high": survival ** (1 / widening),
        }
    times = np.concatenate([[0.0], curve.surv_times, [time.max()]])
    held = {name: np.append(step, step[-1]) for name, step in steps.items()}
    return pd.DataFrame({"time": times} | held)


def _proportional_hazards(schoenfeld: Floats, bread: Floats, times: Floats) -> Floats:
    ordered = np.sort(times)
    ranks = (np.searchsorted(ordered, times) + np.searchsorted(ordered, times, "right")) / 2
    ranks -= ranks.mean()
    trend = ranks @ schoenfeld @ bread
    return chdtrc(1, len(times) * trend**2 / (bread.diagonal() * (ranks @ ranks)))
