"""Every kind of job, small and large, through each interface, beside the fastest of its peers at their defaults."""

import json
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import sklearnex.linear_model as onedal
import sklearnex.svm
from glum import GeneralizedLinearRegressor
from sklearn import linear_model as plain
from sklearn import svm
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer, OneHotEncoder, StandardScaler

import peers
import race
import samples
from descent_learn import Classifier, Regressor, TableClassifier, TableRegressor

TARGET, SMALL_ROWS = 2, 2000
Features: TypeAlias = np.ndarray | pd.DataFrame
Targets = np.ndarray | list[list[str]]


@dataclass
class Job:
    data: Callable[[int], tuple[Features, Targets]]
    large_rows: int
    ours: BaseEstimator
    flags: str  # of the command that does the same
    peers: dict[str, BaseEstimator]
    method: str = "fit"


def seconds_of(call: Callable[[], object]) -> float:
    """Returns the best of some calls, which go on for a second or so."""
    time.sleep(0.3)  # for the threads of the last library to stop spinning
    times: list[float] = []
    while sum(times) < 0.5 or len(times) < 3 and sum(times) < 5:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def call_of(estimator: BaseEstimator, method: str, x: Features, y: Targets) -> Callable[[], object]:
    if method == "predict":
        return partial(clone(estimator).fit(x, y).predict, x)
    if method == "partial_fit":
        return lambda: clone(estimator).partial_fit(x, y, classes=[0, 1])
    if isinstance(y, list) and not isinstance(estimator, TableClassifier):
        return lambda: clone(estimator).fit(x, MultiLabelBinarizer(sparse_output=True).fit_transform(y))
    return lambda: clone(estimator).fit(x, y)


def by_command(binary: str, job: Job, x: Features, y: Targets) -> tuple[float, float | None, float]:
    """Returns the seconds of the command on a Parquet file, of the Go library's call within it, and of pandas reading that file."""
    is_matrix = isinstance(x, np.ndarray)
    with tempfile.TemporaryDirectory() as folder:
        file, model = Path(folder, "rows.parquet"), Path(folder, "model")
        pd.DataFrame(x).rename(columns=str).assign(y=y).to_parquet(file)
        verb, *flags = job.flags.split()
        training: list[str | Path] = [binary, verb, file, *flags, *["--no-scale"] * is_matrix, "-o", model, "--json"]
        reports = [json.loads(peers.process(training)[0])["seconds"]]
        reading = seconds_of(lambda: pd.read_parquet(file))
        if job.method == "predict":
            return seconds_of(lambda: peers.process([binary, "predict", model, file, "-o", "/dev/null"])), None, reading
        whole = seconds_of(lambda: reports.append(json.loads(peers.process(training)[0])["seconds"]))
    if job.method == "partial_fit":
        return whole, None, reading
    return whole, min(times["fit"] + (0 if is_matrix else times["read"]) for times in reports), reading


def contest(name: str) -> race.Contest:
    def run(binary: str, with_peers: bool) -> Iterator[race.Check]:
        job = JOBS[name]
        for rows in (SMALL_ROWS, job.large_rows):
            x, y = job.data(rows)
            with warnings.catch_warnings(action="ignore"):
                python = seconds_of(call_of(job.ours, job.method, x, y))
                command, go, reading = by_command(binary, job, x, y)
                times = {peer: seconds_of(call_of(estimator, job.method, x, y)) for peer, estimator in job.peers.items() if with_peers}
            best = min(times, key=times.__getitem__, default="no peer")
            for interface, ours, extra in (("Python", python, 0), ("Go", go, 0), ("command", command, reading)):
                if ours is not None:
                    yield race.speed(f"{rows:,} rows, {interface}", ours, best, times.get(best, np.inf) + extra, TARGET)

    return run


def both(kind: str, module: tuple[Any, Any] = (plain, onedal), **settings: float) -> dict[str, BaseEstimator]:
    return {"scikit-learn": getattr(module[0], kind)(**settings), "oneDAL": getattr(module[1], kind)(**settings)}


def encoded(estimator: BaseEstimator) -> dict[str, BaseEstimator]:
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")), remainder=StandardScaler())
    return {"scikit-learn": make_pipeline(columns, estimator)}


def of_text(estimator: BaseEstimator) -> dict[str, BaseEstimator]:
    terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    return {"scikit-learn": make_pipeline(make_column_transformer((terms, "text")), estimator)}


def of_vectors(estimator: BaseEstimator) -> dict[str, BaseEstimator]:
    return {"scikit-learn": make_pipeline(FunctionTransformer(lambda frame: np.stack(frame["vector"])), estimator)}


def numbers(target: str, columns: int = 70) -> Callable[[int], tuple[Features, Targets]]:
    return partial(samples.matrix, columns=columns, target=target)


KERNELS = (svm, sklearnex.svm)
LOGISTIC, HINGE = plain.LogisticRegression(), svm.LinearSVC(loss="hinge")
JOBS = {
    "ridge": Job(numbers("number"), 300_000, Regressor(), "train", both("Ridge")),
    "lasso": Job(numbers("number"), 300_000, Regressor(l1=0.01), "train --l1 0.01", both("Lasso", alpha=0.01)),
    "logistic": Job(numbers("two"), 300_000, Classifier(), "train", both("LogisticRegression")),
    "softmax": Job(numbers("twelve"), 100_000, Classifier(), "train --task classify", both("LogisticRegression")),
    "svm": Job(numbers("two"), 100_000, Classifier(loss="hinge"), "train --loss hinge", {"scikit-learn": HINGE}),
    "calibrated": Job(numbers("two"), 100_000, Classifier(loss="squared-hinge", calibrate=True), "train --loss squared-hinge --calibrate",
                      {"scikit-learn": CalibratedClassifierCV(svm.LinearSVC())}),
    "huber": Job(numbers("number"), 100_000, Regressor(loss="huber"), "train --loss huber", {"scikit-learn": plain.HuberRegressor()}),
    "poisson": Job(numbers("count"), 300_000, Regressor(loss="poisson", l2=1e-4), "train --loss poisson --l2 1e-4",
                   {"scikit-learn": plain.PoissonRegressor(alpha=1e-4), "glum": GeneralizedLinearRegressor(family="poisson", alpha=1e-4)}),
    "logistic-search": Job(numbers("two"), 100_000, Classifier(tune=True), "tune --expand none", {"scikit-learn": plain.LogisticRegressionCV()}),
    "lasso-search": Job(numbers("number"), 100_000, Regressor(tune=True, penalty="l1"), "tune --penalty l1", {"scikit-learn": plain.LassoCV()}),
    "stream": Job(numbers("two"), 300_000, Classifier(), "train --stream", {"scikit-learn": plain.SGDClassifier("log_loss")}, "partial_fit"),
    "kernel": Job(numbers("two", 30), 25_000, Classifier(kernel="rbf"), "train --kernel rbf", both("SVC", KERNELS, cache_size=2000)),
    "kernel-regression": Job(numbers("number", 30), 15_000, Regressor(kernel="rbf", C=1, tube=0.1), "train --kernel rbf -C 1 --tube 0.1",
                             both("SVR", KERNELS, cache_size=2000)),
    "kernel-predict": Job(numbers("two", 30), 15_000, Classifier(kernel="rbf"), "train --kernel rbf", both("SVC", KERNELS), "predict"),
    "table": Job(partial(samples.table, target="two"), 500_000, TableClassifier(), "train", encoded(LOGISTIC)),
    "table-gamma": Job(partial(samples.table, target="amount"), 500_000, TableRegressor(loss="gamma", l2=1e-4), "train --loss gamma --l2 1e-4",
                       {"glum": GeneralizedLinearRegressor(family="gamma", alpha=1e-4)}),
    "table-predict": Job(partial(samples.table, target="two"), 500_000, TableClassifier(), "train", encoded(LOGISTIC), "predict"),
    "text": Job(partial(samples.texts, labels=2, most=1), 100_000, TableClassifier(), "train", of_text(LOGISTIC)),
    "labels": Job(partial(samples.texts, labels=300, most=3), 30_000, TableClassifier(loss="squared-hinge"), "train",
                  of_text(OneVsRestClassifier(svm.LinearSVC(), n_jobs=-1))),
    "vectors": Job(partial(samples.vectors, length=256), 100_000, TableClassifier(), "train", of_vectors(LOGISTIC)),
}
