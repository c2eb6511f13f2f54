"""Gamma and Tweedie fits to a frame of categoricals, against glum's."""

import functools
import tempfile
import timeit
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor, TweedieDistribution
from sklearn.base import BaseEstimator
from sklearn.metrics import mean_tweedie_deviance

import race
import workloads
from descent_learn import TableRegressor
from race import Check

POWERS = {"gamma": 2.0, "tweedie": 1.5}
# Each leaves about a quarter of the lasso's weights at 0.
PENALTIES = {"gamma": 3e-4, "tweedie": 5e-3}
GLUM_TOLERANCES = (1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5)


@functools.cache
def portfolio(loss: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The size of a claim for Gamma, and the total of a policy's claims for Tweedie."""
    levels, scores, rng = workloads.policies()
    frame = pd.DataFrame({f"field{k}": pd.Categorical(column).rename_categories("v{}".format) for k, column in enumerate(levels.T)})
    if loss == "gamma":
        return frame, rng.gamma(2, 500 * np.exp(scores))
    return frame, rng.gamma(2 * rng.poisson(np.exp(scores / 2 - 2.3)), 500 * np.exp(scores / 2))


def contest(loss: str, penalty: str) -> race.Contest:
    alpha, power = PENALTIES[loss], POWERS[loss]

    def seconds(model: BaseEstimator, repeats: int = 3) -> float:
        with warnings.catch_warnings(action="ignore"):
            return min(timeit.repeat(lambda: model.fit(*portfolio(loss)), number=1, repeat=repeats))

    def objective(model: BaseEstimator) -> float:
        frame, y = portfolio(loss)
        size = np.abs(model.coef_).sum() if penalty == "l1" else model.coef_ @ model.coef_ / 2
        return float(mean_tweedie_deviance(y, model.predict(frame), power=power) / 2 + alpha * size)

    def run(binary: str, with_peers: bool) -> Iterator[Check]:
        frame, y = portfolio(loss)
        with tempfile.TemporaryDirectory() as tmp:
            frame.assign(y=y).to_parquet(f"{tmp}/table")
            alone = race.fit_seconds(race.timed(binary, "train", f"{tmp}/table", "--loss", loss, f"--{penalty}", repr(alpha)))
        model = TableRegressor(loss=loss).set_params(**{penalty: alpha})
        ours, reached = seconds(model), objective(model)
        yield model.converged_, f"certified in {ours:.2f} s, with {np.count_nonzero(model.coef_)} of {len(model.coef_)} weights"
        if not with_peers:
            return
        for tolerance in GLUM_TOLERANCES:  # the loosest that comes as near to the optimum as we must
            peer = GeneralizedLinearRegressor(family=TweedieDistribution(power), link="log", alpha=alpha, l1_ratio=float(penalty == "l1"), gradient_tol=tolerance)
            seconds(peer, repeats=1)
            if objective(peer) <= (1 + race.TOLERANCE) * reached:
                break
        excess = reached / objective(peer) - 1
        yield abs(excess) <= race.TOLERANCE, f"the objective is {excess:+.1e} from glum's, at its gradient_tol of {tolerance}"
        theirs = seconds(peer)
        yield race.speed("fit alone", alone, "glum", theirs, 2)
        yield race.speed("fit from Python, with the reading of the frame", ours, "glum", theirs, 2)

    return run
