"""The estimators for matrices."""

import copy
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import r2_score
from sklearn.utils import Tags, assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base import Linear, LinearRegressor, check_alignment, check_weights, is_linear
from ._classifier import LinearClassifier
from ._label_sets import LabelSets
from ._labels import are_numbers, classes_in, names_of
from ._parameters import ClassParameters, FitParameters, NumberParameters, document
from ._paths import Path
from ._request import NeedDigits, Reply, Request
from ._types import Column, Floats, Matrix

MOST_FOR_ERRORS = 10**9  # rows × columns², up to which standard errors take about a tenth of a second


def are_finite(values: NDArray[Any]) -> bool:
    """It may also be False for floats whose sum overflows."""
    return values.dtype.kind == "f" and math.isfinite(np.einsum(values, range(values.ndim), []))


def canonical(X: Matrix) -> Matrix:
    """Returns a sparse matrix by rows, with one entry for each cell."""
    rows = X.tocsr(copy=True)
    rows.sum_duplicates()
    return rows


@dataclass
class Rows:
    """Training data that has been checked."""

    X: Matrix
    y: NDArray[Any]
    weights: Floats | None
    groups: NDArray[np.intp] | None = None
    classes: NDArray[Any] | None = None
    offsets: Floats | None = None
    frequencies: Floats | None = None
    sets: LabelSets | None = None

    def set_offsets(self, offsets: Floats) -> None:
        """A row with no exposure, whose offset is −∞, can teach nothing."""
        unexposed = np.isneginf(offsets)
        if (impossible := unexposed & (self.y != 0)).any():
            raise ValueError(f"the exposure of row {impossible.argmax()} is 0, but its target is not")
        if unexposed.any():
            warnings.warn(f"left out {unexposed.sum()} of the rows, whose exposure and target are both 0", stacklevel=4)
            self.weights = np.where(unexposed, 0.0, 1.0 if self.weights is None else self.weights)
        self.offsets = np.where(unexposed, 0.0, offsets)


class OfMatrices(Linear):
    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None, *,
            frequency: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Its numbers are used as they are, with no scaling.
        y : array-like of shape (n_samples,)
            For several labels a row, it has a list or a set for each, or is a dense or sparse matrix of 0 and 1.
        sample_weight : array-like of shape (n_samples,), optional
            Each row's precision or importance. In the fit, a weight of 2 counts as two copies.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value share a fold, and are one cluster in standard errors.
        frequency : array-like of shape (n_samples,), optional
            How many rows each stands for, in standard errors and folds too.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, groups, frequency, offsets=None)

    def path(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, *,
             offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> Path:
        """Return the certified weights at 100 falling penalties, of which the share `l1_ratio` is l1. The estimator stays as it is."""
        own = copy.copy(self)
        rows = own._check(X, y, sample_weight, reset=True)
        if (offsets := own._offsets(X, offset, exposure)) is not None:
            rows.set_offsets(offsets)
        return own._path_from(own._exchange("path", rows, from_model=False), rows.classes)

    def _contributions(self, X: Matrix) -> tuple[Floats, Sequence[object]]:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        values = X.toarray() if scipy.sparse.issparse(X) else X
        weights = self._weights.toarray() if scipy.sparse.issparse(self._weights) else np.atleast_2d(self.coef_)
        return values[:, :, None] * weights.T, list(getattr(self, "feature_names_in_", range(self.n_features_in_)))

    def _add_labelled_rows(self, request: Request, X: Matrix, y: ArrayLike | str | None) -> None:
        rows = self._check(X, y, None, reset=False)
        self._add_rows(request, rows, all_digits=True)

    def _fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None, frequency: ArrayLike | None,
             offsets: Floats | None) -> Self:
        action = self._training_action(groups)
        check_alignment(X, groups=groups, frequency=frequency)
        with self._unchanged_on_failure():
            rows = self._check(X, y, sample_weight, reset=True)
            check_consistent_length(rows.y, offsets, frequency)
            if frequency is not None:
                rows.frequencies = column_or_1d(frequency, dtype=float)
            if offsets is not None:
                rows.set_offsets(offsets)
            if groups is not None:
                check_consistent_length(rows.y, groups)
                rows.groups = np.unique(column_or_1d(groups), return_inverse=True)[1]
            is_warm, rows.classes = self._starts_warm(rows.classes)
            self._adopt(self._exchange(action, rows, from_model=is_warm, all_digits=self.kernel is not None), rows.classes)
            if rows.sets:
                self._label_form = rows.sets.form
        return self

    def _feature_of(self, column: object) -> str:
        names = list(getattr(self, "feature_names_in_", []))
        position = names.index(column) if column in names else column
        if isinstance(position, bool) or not isinstance(position, int | np.integer) or not 0 <= position < self.n_features_in_:
            raise ValueError(f"X has no column {column!r}; give a name, or a position from 0 to {self.n_features_in_ - 1}")
        return str(position + 1)

    def _factors(self) -> Mapping[Any, float] | None:
        factors = self.penalty_factor
        if factors is None or isinstance(factors, Mapping):
            return factors
        if len(factors) != self.n_features_in_:
            raise ValueError(f"penalty_factor has {len(factors)} factors for {self.n_features_in_} columns")
        return {column: factor for column, factor in enumerate(factors) if factor != 1}

    def _column_of(self, feature: str) -> object:
        if not feature.isdecimal():
            return feature
        return getattr(self, "feature_names_in_", range(self.n_features_in_))[int(feature) - 1]

    def _learn(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, classes: ArrayLike | None, offsets: Floats | None = None) -> None:
        self._check_for_stream()
        goes_on = self.__sklearn_is_fitted__()
        with self._unchanged_on_failure():
            rows = self._check(X, y, sample_weight, reset=not goes_on)
            if rows.classes is not None:
                rows.classes = self._declared_classes(classes, rows.classes)
            if offsets is not None:
                check_consistent_length(rows.y, offsets)
                rows.set_offsets(offsets)
            self._adopt(self._exchange("learn", rows, from_model=goes_on), rows.classes)

    def _offsets(self, X: Matrix, offset: ArrayLike | None, exposure: ArrayLike | None) -> Floats | None:
        def for_each_row(values: ArrayLike, name: str) -> Floats:
            column = np.asarray(values, dtype=float).ravel()
            assert_all_finite(column, input_name=name)
            return np.full(np.shape(X)[0], column[0]) if np.ndim(values) == 0 else column

        offsets = None if offset is None else for_each_row(offset, "offset")
        if exposure is None:
            return offsets
        sizes = for_each_row(exposure, "exposure")
        if not self.__sklearn_tags__().target_tags.positive_only:
            raise ValueError(f"exposure multiplies the prediction, which needs a loss such as poisson; the {self.loss} loss takes offset")
        if (sizes < 0).any():
            raise ValueError(f"the exposure of row {sizes.argmin()} is negative")
        with np.errstate(divide="ignore"):
            return np.log(sizes) + (0 if offsets is None else offsets)

    def _is_plain(self, X: Matrix, reset: bool) -> bool:
        """Reports whether scikit-learn's checks, which take longer than a small fit, could say nothing of X but for its values."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind != "f" or X.size == 0 or "feature_names_in_" in vars(self):
            return False
        return reset or X.shape[1] == self.n_features_in_

    def _check(self, X: Matrix, y: Column, sample_weight: ArrayLike | None, reset: bool) -> Rows:
        is_regression = isinstance(self, LinearRegressor)
        if self._is_plain(X, reset) and type(y) is np.ndarray and y.shape == (len(X),) and (y.dtype.kind in "iub" or are_finite(y)):
            self.n_features_in_: int = X.shape[1]
        elif sets := self._label_sets(y):
            check_alignment(X, y=y, sample_weight=sample_weight)
            X, joined = validate_data(self, X, sets.joined(), accept_sparse="csr", ensure_all_finite=False, reset=reset)
            return Rows(X, joined, check_weights(sample_weight, len(joined)), classes=sets.classes, sets=sets)
        else:
            check_alignment(X, y=y, sample_weight=sample_weight)
            X, y = validate_data(self, X, y, accept_sparse="csr", ensure_all_finite=False, y_numeric=is_regression, reset=reset)
        return Rows(X, y, check_weights(sample_weight, len(y)), classes=None if is_regression else classes_in(y))

    def _exchange(self, action: str, rows: Rows, from_model: bool, all_digits: bool = False) -> Reply:
        """The child checks every value, so Python spends a pass on that only if it refuses them."""
        try:
            return self._send(action, rows, from_model, all_digits)
        except NeedDigits:
            all_digits = True
        except ValueError:
            assert_all_finite(rows.X, input_name="X")
            if not scipy.sparse.issparse(rows.X) or rows.X.has_canonical_format:
                raise
            rows.X = canonical(rows.X)
        return self._exchange(action, rows, from_model, all_digits)

    def _send(self, action: str, rows: Rows, from_model: bool, all_digits: bool) -> Reply:
        request = self._request(action, rows.classes, rows.sets is not None)
        self._add_rows(request, rows, all_digits)
        if action == "train" and self.errors is None and rows.X.shape[0] * rows.X.shape[1] ** 2 > MOST_FOR_ERRORS:
            request.fields["flags"].append("--errors=none")
        if not self._add_folds(request, rows.X, rows.y, rows.groups) and rows.groups is not None:
            request.add("groups", rows.groups, "int64")
        if from_model:
            request.model = self._model_file
        return request.send(self.verbose)

    def _add_rows(self, request: Request, rows: Rows, all_digits: bool) -> None:
        labels = rows.y
        request.add_matrix(rows.X, all_digits)
        if rows.sets:
            distinct, labels = np.unique(labels, return_inverse=True)
            request.fields["classes"] = distinct.tolist()
        elif rows.classes is not None:
            request.fields["declared"] = names_of(rows.classes)
            if not are_numbers(rows.classes):
                request.fields["classes"], labels = names_of(rows.classes), np.searchsorted(rows.classes, labels)
        for name, values in (("labels", labels), ("weights", rows.weights), ("frequencies", rows.frequencies), ("offsets", rows.offsets)):
            if values is not None:
                request.add(name, values, "float64")

    def _scores(self, X: Matrix) -> Floats:
        if "support_" in vars(self):
            return super()._scores(X)
        if not (self.__sklearn_is_fitted__() and self._is_plain(X, reset=False) and are_finite(X)):
            check_is_fitted(self)
            X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        if "by_label" in self.report_:
            return safe_sparse_dot(X, self.coef_.T, dense_output=True) + self.intercept_
        return X @ np.atleast_2d(self.coef_).T + self.intercept_

    def _with_rows(self, action: str, X: Matrix) -> Request:
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        request = Request(action, model=self._model_file)
        request.add_matrix(canonical(X) if scipy.sparse.issparse(X) else X, all_digits=True)
        request.add("labels", np.zeros(X.shape[0]), "float64")
        return request

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@document(ClassParameters, FitParameters)
@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(LinearClassifier, OfMatrices):
    """Logistic regression or an SVM, for a dense or sparse matrix.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    classes_ : ndarray
    threshold_ : float or None
        The sorted labels of the rows that have any weight.
    {attributes}

    Examples
    --------
    >>> model = Classifier(loss="hinge").fit([[0], [1], [3], [4]], ["low", "low", "high", "high"])
    >>> model.predict([[5]]).tolist(), model.converged_
    (['high'], True)
    """

    @available_if(is_linear)
    def partial_fit(self, X: Matrix, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from each row once, going on from earlier calls or from `fit`. There is no proof, and by default no penalty.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. The rows should be in random order.
        classes : array-like
            Every class so far. The first call needs it, and so does one that adds a class.

        Returns
        -------
        self
        """
        self._learn(X, y, sample_weight, classes)
        return self


@document(NumberParameters, FitParameters)
@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(LinearRegressor, OfMatrices):
    """Least squares, the lasso, and robust, quantile, Poisson, Gamma or Tweedie regression, for a dense or sparse matrix.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> Regressor(l2=0).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(6).tolist()
    [2.0]
    """

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None, *,
            frequency: ArrayLike | None = None, offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X, y, sample_weight, groups, frequency
            As for `Classifier.fit`.
        offset, exposure : array-like of shape (n_samples,), optional
            Are added to the scores: the first as it is, and the second as its logarithm. `predict` then needs them too.

        Returns
        -------
        self
        """
        check_alignment(X, offset=offset, exposure=exposure)
        return self._fit(X, y, sample_weight, groups, frequency, self._offsets(X, offset, exposure))

    def predict(self, X: Matrix, *, offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> Floats:
        """Return the prediction for each row of X, with an offset or an exposure if `fit` had one."""
        scores, offsets = self._scores(X)[:, 0], self._offsets(X, offset, exposure)
        if (offsets is not None) != self.report_.get("has_offset", False):
            raise ValueError("give an offset or an exposure if the model was fitted with one, and otherwise do not; "
                             "a search passes them to score only under metadata routing")
        check_consistent_length(scores, offsets)
        return self._value(scores if offsets is None else scores + offsets)

    def predict_interval(self, X: Matrix, level: float = 0.9, *, offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> Floats:
        """Return, for each row of X, the ends of a range that holds its target with the chance `level`. It needs `tune=True`."""
        self.predict(X, offset=offset, exposure=exposure)  # which checks them all
        request = self._with_rows("interval", X)
        if (offsets := self._offsets(X, offset, exposure)) is not None:
            request.add("offsets", offsets, "float64")
        return self._interval(request, level)

    def score(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, *,
              offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> float:
        """Return the R² of `predict`."""
        return float(r2_score(y, self.predict(X, offset=offset, exposure=exposure), sample_weight=sample_weight))

    @available_if(is_linear)
    def partial_fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, *,
                    offset: ArrayLike | None = None, exposure: ArrayLike | None = None) -> Self:
        """Learn from each row once, going on from earlier calls or from `fit`. There is no proof, and by default no penalty.

        Parameters
        ----------
        X, y, sample_weight, offset, exposure
            As for `fit`. The rows should be in random order.

        Returns
        -------
        self
        """
        self._learn(X, y, sample_weight, None, self._offsets(X, offset, exposure))
        return self
