"""The kinds of data that the estimators take and give."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

# The libraries that these come from share no base class.
Matrix: TypeAlias = Any  # anything like an array, or a SciPy sparse matrix
Frame: TypeAlias = Any  # from pandas, Polars or PyArrow
Features: TypeAlias = Matrix | Frame
Column: TypeAlias = Any  # anything with a value for each row
