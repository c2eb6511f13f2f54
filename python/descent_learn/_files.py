"""Opens model files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._labels import find_classes, labels_from
from ._matrices import Classifier, Regressor
from ._request import Request
from ._tables import TableClassifier, TableRegressor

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
        or `Regressor` for one of a matrix or of LIBSVM data. Its parameters would fit the same model again.
    """
    reply = Request("open", model=Path(path).read_bytes()).send()
    model = reply.model
    if model["input"] == "vw":
        raise ValueError(f"{path} is a model of Vowpal Wabbit data, which only the command and Go can score")
    classes = labels_from(model["fit"]["classes"]) if model["fit"]["classes"] else None
    if model["indicator"]:
        classes = np.arange(model["indicator"]["columns"])
    parameters = parameters_of(model, classes)

    estimator: Estimator
    if model["input"] == "table":
        estimator = TableRegressor(**parameters) if classes is None else TableClassifier(**parameters)
    else:
        estimator = Regressor(**parameters) if classes is None else Classifier(**parameters)
    estimator._adopt(reply, classes)
    if model["indicator"]:
        estimator._label_form = model["indicator"]["form"]
    if model["input"] == "matrix":
        estimator.n_features_in_ = model["width"]
    if model["column_names"]:
        estimator.feature_names_in_ = np.array(model["column_names"], dtype=object)
    return estimator


def parameters_of(model: dict[str, Any], classes: NDArray[Any] | None) -> dict[str, Any]:
    """Restates the child's, which are in JSON, and have the names of classes and the indices of a matrix's columns."""
    def label_of(name: str) -> object:
        assert classes is not None
        return classes.tolist()[find_classes([name], classes)[0]]

    def column_of(name: str) -> object:
        if model["input"] != "matrix" or name == "none":
            return name
        return model["column_names"][int(name) - 1] if model["column_names"] else int(name) - 1

    def columns_of(names: list[str]) -> list[object]:
        return [column_of(name) for name in names]

    conversions: dict[str, Callable[[Any], object]] = {
        "C": float,
        "class_weight": lambda given: given if given == "balanced" else {label_of(name): weight for name, weight in given.items()},
        "cross": lambda pairs: [tuple(pair) for pair in pairs],
        "decreasing": columns_of,
        "increasing": columns_of,
        "penalty_factor": lambda factors: {column_of(name): factor for name, factor in factors.items()},
        "positive": label_of,
        "time": column_of,
    }
    return {name: conversions[name](value) if name in conversions else value for name, value in model["parameters"].items()}
