"""Relates Python's labels to the names of a model's classes, which are text."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

LARGEST_EXACT = 2**53  # beyond which whole numbers may be equal as floats
MOST_COUNTED = 1 << 16  # labels below which a table of counts is small


def classes_in(labels: NDArray[Any]) -> NDArray[Any]:
    """Returns the distinct labels, sorted, or raises scikit-learn's error if they cannot be classes."""
    if labels.dtype.kind in "iub" and len(labels):  # which need neither that check nor a sort
        least, most = labels.min(), labels.max()
        if int(most) - int(least) == 1:
            return np.array([least, most])
        if 0 <= least and most < MOST_COUNTED:
            return np.flatnonzero(np.bincount(labels.astype(np.intp, copy=False))).astype(labels.dtype)
    classes = np.unique(labels) if labels.dtype.kind == "f" else labels
    if labels.dtype.kind != "f" or not np.array_equal(classes, np.trunc(classes)):
        check_classification_targets(labels)
    return np.unique(classes)


def are_numbers(classes: NDArray[Any]) -> bool:
    """Reports whether a file could hold these classes as numbers."""
    return classes.dtype.kind in "iuf" and all(abs(label) < LARGEST_EXACT for label in classes.tolist())


def names_of(classes: NDArray[Any]) -> list[str]:
    if are_numbers(classes):
        return [f"{label:.17g}" for label in classes.tolist()]
    return [str(label) for label in classes]


def may_sort_otherwise(classes: NDArray[Any]) -> bool:
    """Reports whether the command, which trims labels and sorts numbers by value, may put these classes in another order."""
    return not are_numbers(classes) and any(name != name.strip() or isinstance(folded(name), float) for name in names_of(classes))


def folded(name: str) -> str | float:
    """Returns what is left of a name once the spellings that mean one class in a table are made alike."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
    try:
        return float(name) if any(letter.isdigit() for letter in name) else name
    except ValueError:
        return name


def find_classes(names: Sequence[str], classes: NDArray[Any]) -> list[int]:
    """Returns the position in classes of each of a model's classes."""
    exact = {name: at for at, name in enumerate(names_of(classes))}
    loose = {folded(name): at for name, at in reversed(exact.items())}
    return [exact[name] if name in exact else loose[folded(name)] for name in names]


def labels_from(names: Sequence[str]) -> NDArray[Any]:
    """Returns the sorted labels of a model from a file: numbers or truth values, if that is how they are all written."""
    if {name.casefold() for name in names} == {"false", "true"}:
        return np.array([False, True])
    for kind in (int, float):
        try:
            if all(str(kind(name)) == name for name in names):
                return np.sort([kind(name) for name in names])
        except ValueError:
            continue
    return np.sort(np.array(names, dtype=object))
