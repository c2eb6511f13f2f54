"""Targets that have any number of labels for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ._labels import names_of
from ._types import Column, Matrix

LABEL_END = "\x1f"  # as in Go
ABSENT_SCORE = -30.0  # of a label that no training row had, as in Go


@dataclass
class LabelSets:
    classes: NDArray[Any]
    names: list[list[str]]  # by row
    form: str  # in which predictions are given back: "dense", "sparse" or "lists"

    def joined(self) -> NDArray[Any]:
        """Returns the one name that each row's labels have together."""
        return np.array([LABEL_END.join(sorted(row)) + LABEL_END for row in self.names], dtype=object)


def is_collection(cell: Column) -> bool:
    return isinstance(cell, list | tuple | set | frozenset) or np.ndim(cell) == 1


def label_sets_in(y: Column) -> LabelSets | None:
    """Returns None unless y is a matrix of 0 and 1, or has a list or a set for each row."""
    if scipy.sparse.issparse(y):
        return from_indicators(y, "sparse")
    if len(getattr(y, "shape", ())) == 2:
        return from_indicators(np.asarray(y), "dense") if y.shape[1] > 1 else None
    if isinstance(y, str) or not hasattr(y, "__iter__") or not is_collection(next(iter(y), None)):
        return None
    if not all(map(is_collection, y)):
        raise ValueError("y has lists of labels, so every row needs one; for a row with no labels it is empty")
    rows = [list(row) for row in y]
    if isinstance(y, list) and isinstance(y[0], list | tuple | np.ndarray) and len({len(row) for row in rows}) == 1:
        if len(rows[0]) == 1:  # a column
            return None
        if all(label in (0, 1) for row in rows for label in row):
            return from_indicators(np.array(rows), "dense")
    classes = np.unique([label for row in rows for label in row])
    name_of = dict(zip(classes.tolist(), names_of(classes), strict=True))
    try:
        return LabelSets(classes, [[name_of[label] for label in dict.fromkeys(row)] for row in rows], "lists")
    except KeyError:
        raise ValueError("the labels in y must be all numbers or all strings, and none can be missing") from None


def from_indicators(y: Matrix, form: str) -> LabelSets:
    if y.dtype.kind not in "biuf" or not np.isin((indicators := scipy.sparse.csr_matrix(y.astype(float))).data, (0, 1)).all():
        raise ValueError("a y of several columns must have only 0 and 1, with a column for each label")
    return LabelSets(np.arange(y.shape[1]), [[str(label) for label in row] for row in (indicators != 0).tolil().rows], form)


def in_form(chosen: NDArray[np.bool_], classes: NDArray[Any], form: str) -> Column:
    if form == "lists":
        return [classes[row].tolist() for row in chosen]
    return scipy.sparse.csr_matrix(chosen, dtype=int) if form == "sparse" else chosen.astype(int)
