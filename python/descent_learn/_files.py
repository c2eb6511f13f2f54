"""Opens model files."""

import os
from pathlib import Path
from typing import Any

from ._labels import labels_from
from ._matrices import Classifier, Regressor
from ._tables import TableClassifier, TableRegressor
from ._worker import Request

Estimator = Classifier | Regressor | TableClassifier | TableRegressor


def load(path: str | os.PathLike[str]) -> Estimator:
    """Open a model file from `save`, the command `descent` or Go.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator
        A fitted `TableClassifier` or `TableRegressor` for a model of a table, and a `Classifier`
        or `Regressor` for one of a matrix or of LIBSVM data. Its loss and penalties are the model's.
    """
    with Request("open") as request:
        request.add_model(Path(path).read_bytes())
        reply = request.send()
    if reply.model["input"] == "vw":
        raise ValueError(f"{path} is a model of Vowpal Wabbit data, which only the command and Go can score")
    fit = reply.model["fit"]
    parameters: dict[str, Any] = {"loss": fit["loss"], "fit_intercept": fit["has_intercept"]}
    parameters |= {name: fit[name] for name in ("quantile", "delta", "tube", "l1") if fit.get(name)}
    if fit.get("hard_margin") or fit["l2"] is None:
        parameters["C"] = float("inf") if fit.get("hard_margin") else 0.0
    elif not reply.model["is_stream"]:  # which remembers its own
        parameters["l2"] = fit["l2"]
    if "calibration" in fit:
        parameters["calibrate"] = True

    estimator: Estimator
    if reply.model["input"] == "table":
        estimator = TableClassifier(**parameters) if fit["classes"] else TableRegressor(**parameters)
    else:
        estimator = Classifier(**parameters) if fit["classes"] else Regressor(**parameters)
    estimator._adopt(reply, labels_from(fit["classes"]) if fit["classes"] else None)
    if reply.model["input"] == "matrix":
        estimator.n_features_in_ = estimator.coef_.shape[-1]
    return estimator
