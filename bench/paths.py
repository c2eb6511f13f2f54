"""Whole paths of 100 penalties from Python, against glmnet and scikit-learn at the same penalties and accuracy."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import enet_path

import lasso_peers
import race
from descent_learn import Classifier, Regressor

LOSSES = {"genes": "squared", "a9a": "logistic", "claims": "poisson", "tall": "squared"}
TARGET, TOLERANCE = 2, 1e-4
THRESHOLDS = [10.0**-power for power in range(5, 13)]  # a peer gets the loosest that brings every fit within the tolerance


def worst_excess(loss: str, x: sp.spmatrix | np.ndarray, y: np.ndarray, lambdas: np.ndarray, best: np.ndarray, fits: np.ndarray) -> float:
    """Each row of fits has an intercept, and then the weights. A log link's loss is measured from that of a perfect fit."""
    scores, target = x @ fits[:, 1:].T + fits[:, 0], y[:, None]
    if loss == "squared":
        losses, least = (target - scores) ** 2 / 2, 0.0
    elif loss == "logistic":
        losses, least = np.logaddexp(0, scores) - target * scores, 0.0
    else:
        losses, least = np.exp(scores) - target * scores, float(np.mean(y - y * np.log(np.maximum(y, 1e-300))))
    return float(((losses.mean(0) + lambdas * np.abs(fits[:, 1:]).sum(1) - best) / (best - least)).max())


def glmnet(name: str, lambdas: np.ndarray, threshold: float) -> tuple[float, np.ndarray]:
    run = lasso_peers.in_r({"data": name, "loss": LOSSES[name]}, "path", str(threshold), *map(str, lambdas))
    return run.seconds, np.append(run.intercept, run.weights).reshape(len(lambdas), -1)


def sklearn(name: str, lambdas: np.ndarray, threshold: float) -> tuple[float, np.ndarray]:
    x, y = lasso_peers.by_columns({"data": name, "loss": "squared"})
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        means = x.mean(0)
        _, weights, _ = enet_path(x - means, y - y.mean(), l1_ratio=1, alphas=lambdas, tol=100 * threshold, max_iter=10**5, copy_X=False)
        seconds = time.perf_counter() - start
    return seconds, np.column_stack([y.mean() - means @ weights, weights.T])


def contest(name: str) -> race.Contest:
    def run(_binary: str, with_peers: bool) -> Iterator[race.Check]:
        loss = LOSSES[name]
        x, y = lasso_peers.by_columns({"data": name, "loss": loss})
        rows = sp.csr_matrix(x) if sp.issparse(x) else np.ascontiguousarray(x)
        estimator, times = Classifier() if loss == "logistic" else Regressor(loss=loss), []
        for _ in range(3):
            start = time.perf_counter()
            path = estimator.path(rows, y)
            times.append(time.perf_counter() - start)
        ours = np.column_stack([path.intercepts, path.coefs])
        excess = worst_excess(loss, x, y, path.lambdas, path.lower_bounds, ours)
        yield excess <= 1.01 * TOLERANCE, f"{min(times):.3f} s; every fit is within {excess:.1e} of its bound"
        for peer, trace in {"glmnet": glmnet, "enet_path": sklearn}.items() if with_peers else ():
            for threshold in THRESHOLDS if loss == "squared" or peer == "glmnet" else ():
                seconds, fits = trace(name, path.lambdas, threshold)
                if worst_excess(loss, x, y, path.lambdas, path.objectives, fits) <= TOLERANCE:
                    yield race.speed("path", min(times), peer, seconds, TARGET)
                    break

    return run
