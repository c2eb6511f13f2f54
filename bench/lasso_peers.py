"""The peers at L1. Each is timed on a matrix that is already in memory, in the layout that suits it."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from glum import GeneralizedLinearRegressor
from sklearn.base import BaseEstimator
from sklearn.linear_model import Lasso, QuantileRegressor

import peers
import workloads
from peers import Run, Task

FAMILIES = {"squared": "gaussian", "logistic": "binomial", "poisson": "poisson"}  # in glmnet and glum alike
DENSE_SHARE = 1 / 3  # with more nonzeros than this, the peers are given a dense matrix


def by_columns(task: Task) -> tuple[sp.csc_matrix | np.ndarray, np.ndarray]:
    """The task's matrix, stored for coordinate descent, and its target, with two classes as 0 and 1."""
    x, y = workloads.load(task["data"])
    if task["loss"] == "logistic":
        y = np.where(y > 0, 1.0, 0.0)
    rows, features = x.shape
    if x.nnz > DENSE_SHARE * rows * features:
        return x.toarray(order="F"), y
    return x.tocsc(), y


def fit(estimator: BaseEstimator, task: Task) -> Run:
    x, y = by_columns(task)
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        estimator.fit(x, y)
        seconds = time.perf_counter() - start
    return Run(estimator.coef_.reshape(-1, 1), seconds, intercept=float(estimator.intercept_))


def glum(task: Task, tol: float) -> Run:
    return fit(GeneralizedLinearRegressor(family=FAMILIES[task["loss"]], alpha=task["l1"], l1_ratio=1, gradient_tol=tol), task)


def sklearn(task: Task, **stop: float) -> Run:
    if task["loss"] == "absolute":
        # A linear program, which HiGHS solves. The median's pinball loss is half the absolute loss.
        return fit(QuantileRegressor(quantile=0.5, alpha=task["l1"] / 2, solver="highs-ipm"), task)
    return fit(Lasso(alpha=task["l1"], max_iter=10**5, **stop), task)


def in_r(task: Task, *job: str) -> Run:
    """Runs a job of glmnet.R, which describes the files and the arguments."""
    x, y = by_columns(task)
    with tempfile.TemporaryDirectory() as tmp:
        y.tofile(f"{tmp}/target")
        if isinstance(x, np.ndarray):
            x.ravel(order="F").tofile(f"{tmp}/values")
        else:
            x.data.tofile(f"{tmp}/values")
            x.indices.astype(np.int32).tofile(f"{tmp}/rows")
            x.indptr.astype(np.int32).tofile(f"{tmp}/starts")
        out, _, _ = peers.process(["Rscript", Path(__file__).with_name("glmnet.R"), tmp, FAMILIES[task["loss"]], *job])
    numbers = np.array(out.split(), dtype=float)
    return Run(numbers[2:].reshape(-1, 1), seconds=numbers[0], intercept=numbers[1])


def glmnet(task: Task, tol: float, steps: int = 1) -> Run:
    """With several steps it comes down a path to the task's penalty, which on wide data is its quickest way there."""
    x, y = by_columns(task)
    all_zero = np.abs(x.T @ (y - y.mean())).max() / len(y)  # the least penalty that leaves no weight
    path = np.flip(np.geomspace(task["l1"], all_zero, steps))
    return in_r(task, "fit", str(tol), *map(str, path))


def cv_glmnet(task: Task) -> Run:
    return in_r(task, "search")


TRAINERS: dict[str, Callable[..., Run]] = {"glmnet": glmnet, "glum": glum, "scikit-learn": sklearn}
