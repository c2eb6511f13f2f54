"""The estimators for raw data frames. Only they need pandas and PyArrow, so those are imported late."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils import Tags, assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._base import Linear, LinearRegressor, check_alignment, check_weights, is_linear
from ._classifier import LinearClassifier
from ._label_sets import LabelSets
from ._labels import classes_in, names_of
from ._parameters import ClassParameters, FitParameters, NumberParameters, TableParameters, absolute, as_list, document
from ._paths import Path
from ._request import Reply, Request
from ._types import Floats, Frame

if TYPE_CHECKING:
    import pandas as pd


class OfTables(Linear, TableParameters):
    def fit(self, X: Frame, y: ArrayLike | str, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : pandas or Polars DataFrame
            Numbers, strings, categoricals, dates, free text and vectors, with any cells missing. A list or a Series of strings is one column of text.
        y : array-like of shape (n_samples,), or the name of a column of X
            It may have several labels a row, as for `Classifier`. The model's target takes its name. A column of X with the same name and values is not a feature.
        sample_weight : array-like of shape (n_samples,), optional
            Each row's precision or importance. In the fit, a weight of 2 counts as two copies.
        groups : array-like of shape (n_samples,), optional
            Rows with the same value share a fold, and are one cluster in standard errors.

        Returns
        -------
        self
        """
        return self._fit(self._training_action(groups), X, y, sample_weight, groups, None)

    @available_if(is_linear)
    def partial_fit(self, X: Frame, y: ArrayLike | str, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from each row once, going on from earlier calls or from `fit`. There is no proof, and by default no penalty.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`. Unless `fit` came first, the first call decides each column's kind, and names are hashed.
        classes : array-like, optional
            For a classifier, every class so far. The first call needs it, and so does one that adds a class.

        Returns
        -------
        self
        """
        self._check_for_stream()
        return self._fit("learn", X, y, sample_weight, None, classes)

    def path(self, X: Frame, y: ArrayLike | str, sample_weight: ArrayLike | None = None) -> Path:
        """Return the certified weights at 100 falling penalties, of which the share `l1_ratio` is l1. The estimator stays as it is."""
        request, classes, *_ = self._training_request("path", X, y, sample_weight, None, None)
        return self._path_from(request.send(self.verbose), classes)

    def _fit(self, action: str, X: Frame, y: ArrayLike | str, sample_weight: ArrayLike | None, groups: ArrayLike | None,
             declared: ArrayLike | None) -> Self:
        request, classes, inputs, sets = self._training_request(action, X, y, sample_weight, groups, declared)
        with self._unchanged_on_failure():
            self._adopt(request.send(self.verbose), classes)
            self._set_inputs(inputs)
            if sets:
                self._label_form = sets.form
        return self

    def _training_request(self, action: str, X: Frame, y: ArrayLike | str, sample_weight: ArrayLike | None, groups: ArrayLike | None,
                          declared: ArrayLike | None) -> tuple[Request, NDArray[Any] | None, list[str], LabelSets | None]:
        """Also returns the classes that the model may have, the names of X's columns, and any sets of labels."""
        from . import _frames

        check_alignment(X, y=y, sample_weight=sample_weight, groups=groups)
        table, target, values = _frames.split_target(_frames.to_arrow(_frames.as_frame(X, None)), y)
        sets = self._label_sets(values)
        labels = sets.joined() if sets else column_or_1d(values, warn=True)
        check_consistent_length(range(table.num_rows), labels, groups)
        _frames.check_complete(labels)
        goes_on, classes = False, sets.classes if sets else self._classes_of(labels)
        if action == "learn":
            goes_on, classes = self.__sklearn_is_fitted__(), classes if classes is None else self._declared_classes(declared, classes)
        elif action != "path":
            goes_on, classes = self._starts_warm(classes)

        request, inputs = self._request(action, classes, sets is not None), table.column_names
        flags = request.fields["flags"]
        overruled = {str(name) for kind in (self.ignore, self.categorical, self.numeric, self.text) for name in as_list(kind)}
        flags += [f"--categorical={name}" for name in _frames.categorical_columns(table) if name not in overruled]
        if _frames.are_texts(X) and not overruled:
            flags.append(f"--text={inputs[0]}")
        if self._add_folds(request, np.empty((len(labels), 0)) if _frames.are_texts(X) else X, labels, groups):
            groups = None
        weights = check_weights(sample_weight, len(labels))
        if sets:
            flags.append("--labels=,")
        for flag, name, column in (("target", target, _frames.lists_of(sets) if sets else labels), ("weight", "sample_weight", weights), ("group", "groups", groups)):
            if column is not None:
                table, name = _frames.with_column(table, name, np.asarray(column))
                flags.append(f"--{flag}={name}")
        _frames.add_table(request, table)
        if classes is not None:
            request.fields["declared"] = names_of(classes)
        if goes_on:
            request.model = self._model_file
        return request, classes, inputs, sets

    def _classes_of(self, labels: NDArray[Any]) -> NDArray[Any] | None:
        if not is_classifier(self):
            assert_all_finite(labels, input_name="y")
            return None
        return classes_in(labels)

    def _adopt(self, reply: Reply, classes: NDArray[Any] | None) -> None:
        super()._adopt(reply, classes)
        self._set_inputs([column["name"] for column in reply.model["columns"] if column["is_input"]])

    def _set_inputs(self, names: list[str]) -> None:
        self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = len(names)

    def _with_rows(self, action: str, X: Frame) -> Request:
        request = self._about_model(action)
        self._add_labelled_rows(request, X, None)
        return request

    def _add_labelled_rows(self, request: Request, X: Frame, y: ArrayLike | str | None) -> None:
        from . import _frames

        table = _frames.to_arrow(_frames.as_frame(X, self.feature_names_in_.tolist()))
        if y is not None:
            table, _, values = _frames.split_target(table, y)
            target = next(column["name"] for column in self._description["columns"] if column["use"] == "the target")
            if sets := self._label_sets(values):
                values = _frames.lists_of(sets)
            table, _ = _frames.with_column(table.select([name for name in table.column_names if name != target]), target, np.asarray(values))
        reading = {"decimal": self.decimal, "date-order": self.date_order, "memory": self.memory, "temp-dir": self.temp_dir and absolute(self.temp_dir)}
        request.fields["flags"] += [f"--{flag}={value}" for flag, value in reading.items() if value is not None]
        _frames.add_table(request, table)

    def _contributions(self, X: Frame) -> tuple[Floats, Sequence[object]]:
        reply = self._with_rows("explain", X).send()
        if not reply.names:  # every weight is 0
            return np.zeros((len(self._scores(X)), 0, len(self._weights))), []
        return self._arrange(np.frombuffer(reply.arrays[0]).reshape(-1, len(reply.names), len(self._weights))), reply.names

    def transform(self, X: Frame) -> scipy.sparse.csr_matrix:
        """Return the features that the model makes of a frame, with its numbers standardised. `get_feature_names_out` names them."""
        values, indices, starts, shape = self._with_rows("transform", X).send().arrays
        arrays = np.frombuffer(values), np.frombuffer(indices, np.int32), np.frombuffer(starts, np.int64)
        return scipy.sparse.csr_matrix(arrays, tuple(np.frombuffer(shape, np.int64)), copy=True).sorted_indices()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Return the name of each column of `transform`."""
        return np.array(self._about_model("names").send().names or [], dtype=object)

    @property
    def columns_(self) -> "pd.Series":
        """What became of each column."""
        import pandas as pd

        check_is_fitted(self)
        return pd.Series({column["name"]: column["use"] for column in self._description["columns"]}, name="use").rename_axis("column")

    @property
    def weights_(self) -> "pd.DataFrame":
        """The weights by the names of the features, with a column for each class if there are over two."""
        import pandas as pd

        check_is_fitted(self)
        weights = self._weights
        columns = ["weight"] if weights.shape[0] == 1 else self.classes_
        build = pd.DataFrame.sparse.from_spmatrix if scipy.sparse.issparse(weights) else pd.DataFrame
        return build(weights.T, index=pd.Index(self._description["features"] or [], name="feature"), columns=columns)

    @property
    def importances_(self) -> "pd.Series":
        """The standard deviation of what each column or pair adds to the score, the largest first."""
        import pandas as pd

        check_is_fitted(self)
        effects = self._description["effects"] or []
        return pd.Series({effect["name"]: effect["importance"] for effect in effects}, name="importance", dtype=float).rename_axis("column")

    def effect(self, name: str) -> "pd.DataFrame":
        """Return what a column or a pair adds to the score, measured from its mean.

        Parameters
        ----------
        name : str
            One of those in `importances_`.

        Returns
        -------
        pandas.DataFrame
            Its index has the column's values, or the pair's. Between two numbers the effect is linear.
        """
        import pandas as pd

        check_is_fitted(self)
        tabulated = {effect["name"]: effect for effect in self._description["effects"] or [] if "axes" in effect}
        if name not in tabulated:
            raise ValueError(f"there is no table of the effect of {name!r}; there are those of {list(tabulated)}")
        axes = [
            pd.Index(pd.to_datetime(axis["numbers"], unit="D") if axis.get("is_date") else axis.get("numbers") or axis["labels"], name=axis["name"])
            for axis in tabulated[name]["axes"]
        ]
        values = self._arrange(np.array(tabulated[name]["values"], dtype=float).T)
        index = axes[0] if len(axes) == 1 else pd.MultiIndex.from_product(axes)
        return pd.DataFrame(values, index=index, columns=["effect"] if values.shape[1] == 1 else self.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


@document(ClassParameters, TableParameters, FitParameters)
@dataclass(kw_only=True, repr=False, eq=False)
class TableClassifier(LinearClassifier, OfTables):
    """Logistic regression or an SVM, for a raw data frame, which is read as the command reads a table.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    classes_ : ndarray
    threshold_ : float or None
    columns_ : pandas.Series
        What became of each column.
    weights_ : pandas.DataFrame
        The weights by the names of the features. A column that has a curve or is in a pair has none; see `effect`.
    importances_ : pandas.Series
        How much each column and pair matters.
    {attributes}
    """


@document(NumberParameters, TableParameters, FitParameters)
@dataclass(kw_only=True, repr=False, eq=False)
class TableRegressor(LinearRegressor, OfTables):
    """Linear regression for a raw data frame, which is read as the command reads a table.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    columns_ : pandas.Series
        What became of each column.
    weights_ : pandas.DataFrame
        The weights by the names of the features. A column that has a curve or is in a pair has none; see `effect`.
    importances_ : pandas.Series
        How much each column and pair matters.
    {attributes}
    """

    def predict_interval(self, X: Frame, level: float = 0.9) -> Floats:
        """Return, for each row of X, the ends of a range that holds its target with the chance `level`. It needs `tune=True`."""
        return self._interval(self._with_rows("interval", X), level)
