"""One request to a child process, and its reply."""

import json
import sys
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from ._child import HAS_RING, Child, Progress, borrow, give_back
from ._types import Matrix

SMALL_BYTES = 1 << 15  # which go through the pipe at once
FEW_VALUES = 1 << 18  # with fewer than this, float32 would save nothing

encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


class NeedDigits(Exception):
    """The matrix must be sent in float64."""


@dataclass
class Reply:
    model: dict[str, Any]
    arrays: list[bytes]
    names: list[str] | None


class Request:
    def __init__(self, action: str, flags: Iterable[str] = (), model: bytes | None = None) -> None:
        self.fields: dict[str, Any] = {"action": action, "flags": list(flags)}
        self.model = model
        self.arrays: list[tuple[dict[str, Any], NDArray[Any]]] = []

    def add(self, name: str, array: NDArray[Any], dtype: str, narrow: bool = False) -> None:
        size = array.size * np.dtype(dtype).itemsize
        in_ring = HAS_RING and size > SMALL_BYTES
        self.arrays.append(({"name": name, "bytes": size, "type": dtype, "in_ring": in_ring, "narrow": narrow and in_ring}, array))

    def add_bytes(self, name: str, content: bytes) -> None:
        self.add(name, np.frombuffer(content, np.uint8), "uint8")

    def add_matrix(self, X: Matrix, all_digits: bool) -> None:
        """Adds a dense or CSR matrix. Unless all_digits is set, the request may raise NeedDigits."""
        self.fields["shape"] = X.shape
        values = X
        if scipy.sparse.issparse(X):
            self.add("starts", X.indptr, X.indices.dtype.name)
            self.add("indices", X.indices[:X.nnz], X.indices.dtype.name)
            values = X.data[:X.nnz]
        if np.can_cast(values.dtype, np.float32):
            self.add("values", values, "float32")
        else:
            self.add("values", values, "float64", narrow=not all_digits and values.size >= FEW_VALUES)

    def send(self, verbose: bool = False) -> Reply:
        child = borrow()
        try:
            reply, arrays = self.exchange_with_bar(child) if verbose else self.exchange(child, None)
        except BaseException:
            child.end()
            raise
        if reply.get("need_digits"):
            child.end()
            raise NeedDigits
        give_back(child)
        if "error" in reply:
            raise ValueError(reply["error"])
        model = reply.get("model", {})
        for message in reply["warnings"] or []:
            warnings.warn(message, category_for(model.get("fit")), stacklevel=levels_to_caller())
        return Reply(model, arrays, reply.get("names"))

    def exchange(self, child: Child, progress: Progress | None) -> tuple[dict[str, Any], list[bytes]]:
        key, learns = 0, self.fields["action"] == "learn"
        if self.model is not None or learns:
            key, is_held = child.key_for(self.model)
            if self.model is not None and not is_held:
                self.add_bytes("model", self.model)
        small = [(about, array) for about, array in self.arrays if not about["in_ring"]]
        large = [(about, array) for about, array in self.arrays if about["in_ring"]]
        header = encode({**self.fields, "model_key": key, "kept_keys": list(child.models), "arrays": [about for about, _ in small + large]})
        contents = (np.ascontiguousarray(array, about["type"]).tobytes() for about, array in small)
        child.send(b"".join([header.encode(), b"\n", *contents]), [(array, about["type"]) for about, array in large], progress)
        reply, arrays = child.receive(progress)
        if "error" in reply:
            child.models.pop(key, None)
        elif learns and arrays:  # its learner has gone on from the model that it had
            child.models[key] = arrays[0]
        return reply, arrays

    def exchange_with_bar(self, child: Child) -> tuple[dict[str, Any], list[bytes]]:
        from tqdm.auto import tqdm

        with tqdm(total=1, bar_format="{elapsed} {percentage:3.0f}%|{bar}| {desc}") as bar:
            def show(heartbeat: dict[str, Any]) -> None:
                bar.n = heartbeat["done"]
                bar.set_description_str(heartbeat["caption"])

            answer = self.exchange(child, show)
            bar.n = 1
            return answer


def levels_to_caller() -> int:
    """Returns the stacklevel at which a warning points to the user's own line."""
    frames = traceback.walk_stack(sys._getframe(1))
    return 1 + sum(1 for _ in takewhile(lambda entry: entry[0].f_globals.get("__package__") == __package__, frames))


def category_for(fit: dict[str, Any] | None) -> type[Warning]:
    is_unsettled = fit is not None and fit["solver"] != "stream" and (not fit["converged"] or fit.get("receding"))
    return ConvergenceWarning if is_unsettled else UserWarning
