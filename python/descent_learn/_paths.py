"""The result of `path`."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ._types import Floats


@dataclass(frozen=True, eq=False)
class Path:
    """The models at 100 falling penalties.

    Attributes
    ----------
    lambdas : ndarray of shape (100,)
    coefs : ndarray of shape (100, n_features), or (100, n_classes, n_features) for over two classes
        The weights, in the units of X.
    intercepts : ndarray of shape (100,) or (100, n_classes)
    objectives, lower_bounds : ndarray of shape (100,)
        The optimum at each penalty is proven to lie between these.
    features : list of str or None
        For a frame, the name of each feature.
    classes : ndarray or None
    """

    lambdas: Floats
    coefs: Floats
    intercepts: Floats
    objectives: Floats
    lower_bounds: Floats
    features: list[str] | None
    classes: NDArray[Any] | None
