"""Writes a matrix, and the numbers that go with its rows, into a request."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ._types import Matrix
from ._worker import NeedDigits, Request

CHUNK = 1 << 16  # values that are converted at a time, which then stay in the cache
SMALL = 1 << 18  # with fewer values than this, float32 would save nothing


def chunks(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    rows = max(1, CHUNK * len(array) // max(1, array.size))
    return (array[first:first + rows] for first in range(0, len(array), rows))


def add_array(request: Request, name: str, array: NDArray[Any], dtype: str) -> None:
    with request.array(name, dtype) as file:
        for chunk in chunks(array):
            file.write(np.ascontiguousarray(chunk, dtype).data)


def add_rounded(request: Request, values: NDArray[Any]) -> None:
    """Adds values in float32, which is how the child stores them, so that it needs no copy of its own."""
    rounded = False
    try:
        with request.array("values", "float32") as file, np.errstate(over="raise", under="raise"):
            for chunk in chunks(values):
                narrow = np.ascontiguousarray(chunk, np.float32)
                rounded = rounded or not np.array_equal(narrow, chunk)
                file.write(narrow.data)
    except FloatingPointError:
        raise NeedDigits from None
    request.fields["rounded"] = rounded


def add_matrix(request: Request, X: Matrix, all_digits: bool) -> None:
    """Adds a dense or CSR matrix. Unless all_digits is set, this or the request may raise NeedDigits."""
    request.fields["shape"] = X.shape
    values = X
    if scipy.sparse.issparse(X):
        add_array(request, "starts", X.indptr, X.indices.dtype.name)
        add_array(request, "indices", X.indices[:X.nnz], X.indices.dtype.name)
        values = X.data[:X.nnz]
    if np.can_cast(values.dtype, np.float32):
        add_array(request, "values", values, "float32")
    elif all_digits or values.size < SMALL:
        add_array(request, "values", values, "float64")
    else:
        add_rounded(request, values)
