"""Turns a pandas or Polars frame into Parquet, which the child reads as it would a file."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ._label_sets import LabelSets
from ._request import Request
from ._types import Column, Frame


def are_texts(X: Frame) -> bool:
    is_vector = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_vector and any(isinstance(cell, str) for cell in X) and all(isinstance(cell, str) or pd.isna(cell) is True for cell in X)


def as_frame(X: Frame, inputs: list[str] | None) -> Frame:
    """Makes a frame of some texts, of dicts, or of one row as a dict or a Series. The inputs are those of any fitted model."""
    is_row = isinstance(X, pd.Series) and inputs is not None and (len(inputs) > 1 or inputs[0] in X.index)
    if is_row or isinstance(X, Mapping):
        are_columns = not is_row and len(X) > 0 and all(pd.api.types.is_list_like(cells) for cells in X.values())
        return pd.DataFrame(dict(X) if are_columns else [dict(X)])
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        return pd.DataFrame(X)
    if are_texts(X) and (inputs is None or len(inputs) == 1):
        return pd.DataFrame({inputs[0] if inputs else getattr(X, "name", None) or "text": list(X)})
    return X


def to_arrow(frame: Frame) -> pa.Table:
    if isinstance(frame, pd.DataFrame):
        return pa.table([column_to_arrow(column) for _, column in frame.items()], names=[str(name) for name in frame.columns])
    if hasattr(frame, "columns") and hasattr(frame, "to_arrow"):
        return frame.to_arrow()
    if isinstance(frame, pa.Table):
        return frame
    raise TypeError(f"X must be a pandas or Polars data frame, not {type(frame).__name__}; for a matrix use Classifier or Regressor")


def column_to_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):  # whose categories may be anything, such as intervals
        codes = column.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(codes, pa.array(column.cat.categories.astype("string"), pa.string()), mask=codes < 0)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of mixed types are what a CSV file would hold
        column = column.map(lambda cell: str(cell.tolist()) if isinstance(cell, np.ndarray) else cell)
        return pa.array(column.astype("string"), from_pandas=True)


def lists_of(sets: LabelSets) -> pd.Series:
    return pd.Series(sets.names, dtype=object)


def categorical_columns(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if pa.types.is_dictionary(field.type)]


def with_column(table: pa.Table, name: str, values: Column) -> tuple[pa.Table, str]:
    """Adds a column, under a name that no other has in any letter case."""
    while name.casefold() in (taken.casefold() for taken in table.column_names):
        name += "_"
    return table.append_column(name, column_to_arrow(pd.Series(values))), name


def add_table(request: Request, table: pa.Table) -> None:
    sink = pa.BufferOutputStream()
    # Looking for repeats among numbers would take most of the time.
    of_words = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
    pyarrow.parquet.write_table(table, sink, compression="none", write_statistics=False, use_dictionary=of_words)
    request.add_bytes("table", sink.getvalue())


def split_target(table: pa.Table, y: Column) -> tuple[pa.Table, str, Column]:
    """Returns the table without the target, the target's name, and its values."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    if isinstance(y, str):
        if y not in table.column_names:
            raise ValueError(f"y names the column {y!r}, which X does not have")
        return table.drop_columns(y), y, table[y].to_pandas()
    name = getattr(y, "name", None)
    name = "target" if name in (None, "") else str(name)
    if name in table.column_names and table[name].to_pylist() == [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in y]:
        table = table.drop_columns(name)
    return table, name, y


def check_complete(labels: Column) -> None:
    if pd.isna(labels).any():
        raise ValueError("Input y contains NaN.")
