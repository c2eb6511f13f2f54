"""Reading typed columns and vectors from Parquet, beside PyArrow."""

import tempfile
import timeit
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import race
import samples
from descent_learn import Classifier
from race import Check

# PyArrow only decodes the columns, once.
MOST_TIMES = 12


def typed_table(rows: int = 1_000_000) -> pa.Table:
    rng = np.random.default_rng(0)
    columns: dict[str, np.ndarray] = {f"float{k}": rng.normal(size=rows) for k in range(7)}
    columns |= {f"whole{k}": rng.integers(0, 10 ** (k + 1), rows) for k in range(5)}
    for k in range(2):
        columns[f"truth{k}"] = rng.random(rows) < 0.3
        columns[f"instant{k}"] = rng.integers(16 * 10**14, 17 * 10**14, rows).astype("datetime64[us]")
        columns[f"kind{k}"] = rng.choice([f"kind{j}" for j in range(12)], rows)
    columns["date"] = rng.integers(18000, 20000, rows).astype("datetime64[D]")
    return pa.table(columns | {"y": columns["float0"] + rng.normal(size=rows)})


def parquet(binary: str, _: bool) -> Iterator[Check]:
    with tempfile.NamedTemporaryFile() as file:
        pyarrow.parquet.write_table(typed_table(), file.name)
        ours = race.timed(binary, "train", file.name, "--tol", "0.5").report["seconds"]["read"]
        theirs = min(timeit.repeat(lambda: pyarrow.parquet.read_table(file.name), number=1, repeat=3))
    yield ours <= MOST_TIMES * theirs, f"{ours:.2f} s to read twice and make the features: {ours / theirs:.1f} times PyArrow's read_table ({theirs:.3f} s)"


def vectors(binary: str, _: bool) -> Iterator[Check]:
    """The same embeddings from a Parquet column of lists, and from NumPy."""
    frame, y = samples.vectors(100_000, 384)
    x = np.stack(frame["vector"])
    with tempfile.NamedTemporaryFile() as file:
        frame.assign(y=y).to_parquet(file.name)
        seconds = race.timed(binary, "train", file.name).report["seconds"]
        reading = min(timeit.repeat(lambda: pyarrow.parquet.read_table(file.name), number=1, repeat=3))
    fitting = min(timeit.repeat(lambda: Classifier().fit(x, y), number=1, repeat=3))
    yield seconds["read"] <= 4 * reading, f"read {seconds['read']:.3f} s, PyArrow {reading:.3f} s (at most 4 times)"
    yield seconds["fit"] <= 1.5 * fitting, f"fit {seconds['fit']:.3f} s, from NumPy {fitting:.3f} s (at most 1.5 times)"
