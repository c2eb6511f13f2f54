"""What the estimators share: the fitted model, and the step from scores to predictions."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from ._label_sets import LabelSets, label_sets_in
from ._labels import are_numbers, find_classes
from ._parameters import FitParameters, NumberParameters, absolute, as_list, flags_of, threads_for
from ._paths import Path
from ._request import Reply, Request, levels_to_caller
from ._spellings import explain_unknown
from ._types import Features, Floats, Matrix

if TYPE_CHECKING:
    import pandas as pd


def check_alignment(X: Features, **columns: object) -> None:
    """Warns of a Series whose index has the labels of X's in another order, which is nearly always a slip."""
    index = getattr(X, "index", None)
    for name, column in columns.items():
        own = getattr(column, "index", None)
        if index is None or own is None or not (hasattr(index, "equals") and hasattr(own, "equals")):
            continue
        if len(own) == len(index) and not own.equals(index) and own.isin(index).all():
            warnings.warn(f"the index of {name} has the labels of X's in another order, but rows are paired by position, as in "
                          f"scikit-learn; to pair them by label, pass {name}.loc[X.index]", stacklevel=levels_to_caller())


def check_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.full(rows, sample_weight) if isinstance(sample_weight, Real) else sample_weight
    checked: Floats = check_array(weights, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight")
    if checked.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {checked.shape}, but there are {rows} rows")
    if not checked.any():
        raise ValueError("sample_weight must have at least one weight that is not zero")
    return checked


class Linear(FitParameters, BaseEstimator):
    """A subclass says how rows reach the model, by `_with_rows`."""

    _label_form = "lists"  # as in LabelSets

    def __new__(cls, *_: object, **parameters: object) -> Self:
        if advice := explain_unknown(cls.__name__, parameters, cls.__dataclass_fields__):
            raise TypeError(advice)
        return super().__new__(cls)

    def set_params(self, **parameters: object) -> Self:
        """Set parameters, as in scikit-learn."""
        if advice := explain_unknown(type(self).__name__, parameters, self.__dataclass_fields__):
            raise ValueError(advice)
        return super().set_params(**parameters)

    def _add_labelled_rows(self, request: Request, X: Features, y: ArrayLike | str | None) -> None:
        """Adds later rows, for the model to be measured on."""
        raise NotImplementedError

    def _contributions(self, X: Features) -> tuple[Floats, Sequence[object]]:
        """Returns what each effect adds to each score of each row, with the scores last, and the effects' names."""
        raise NotImplementedError

    def _scores(self, X: Features) -> Floats:
        """Returns them with a column for each."""
        return self._arrange(np.frombuffer(self._ask("score", X)).reshape(-1, self._description["scores"]).copy())

    def _arrange(self, of_scores: Floats) -> Floats:
        """Takes an array whose last axis is the model's scores, and returns it in the estimator's order."""
        return of_scores

    def _request(self, action: str, classes: NDArray[Any] | None, are_sets: bool) -> Request:
        """Starts a request with the parameters."""
        raise NotImplementedError

    def _feature_of(self, column: object) -> str:
        """Returns the command's name for a column."""
        return str(column)

    def _column_of(self, feature: str) -> object:
        """Undoes `_feature_of`."""
        return feature

    def _factors(self) -> Mapping[Any, float] | None:
        """Returns `penalty_factor` by column."""
        if self.penalty_factor is None or isinstance(self.penalty_factor, Mapping):
            return self.penalty_factor
        raise ValueError("for a frame, penalty_factor must be a dict from columns to factors")

    def _label_sets(self, y: object) -> LabelSets | None:
        """Returns those of a classifier's target, if it has any."""
        return label_sets_in(y) if isinstance(self, ClassifierMixin) and y is not None else None

    def _new_request(self, action: str, flags: list[str]) -> Request:
        factors = {self._feature_of(column): float(factor) for column, factor in (self._factors() or {}).items()}
        request = Request(action, flags)
        request.fields["penalty_factors"] = factors or None
        return request

    def _add_folds(self, request: Request, X: Features, y: NDArray[Any], groups: ArrayLike | None) -> bool:
        """Adds the folds of `cv`. It reports whether a splitter has taken the groups."""
        if self.cv is None or request.fields["action"] == "path":
            return False
        if not self.tune:  # scikit-learn's own tools give a cv to any estimator that has the parameter
            warnings.warn("cv has no effect without tune=True", stacklevel=levels_to_caller())
            return False
        if self.folds != FitParameters.folds:
            raise ValueError("give cv or folds, not both")
        if isinstance(self.cv, Integral):
            request.fields["flags"].append(f"--folds={self.cv}")
            return False
        places = np.arange(len(y))  # which also turn masks into positions
        folds = [(places[training], places[held_out]) for training, held_out in check_cv(self.cv).split(X, y, groups)]
        if not folds:
            raise ValueError("cv gave no folds; a generator is used up by one fit, so pass a list or a splitter")
        request.fields["fold_sizes"] = [(len(training), len(held_out)) for training, held_out in folds]
        request.add("folds", np.concatenate([side for fold in folds for side in fold]), "int64")
        return True

    def _flags(self, action: str) -> list[str]:
        signs = [f"--{way}={self._feature_of(column)}" for way in ("increasing", "decreasing") for column in as_list(getattr(self, way))]
        if self.time is None:
            return [*flags_of(self, action), *signs]
        if not self.tune:
            raise ValueError("time is for tune=True")
        return [*flags_of(self, action), *signs, f"--time={'none' if self.time == 'none' else self._feature_of(self.time)}"]

    def _training_action(self, groups: object) -> str:
        if self.warm_start and (self.tune or self.solver != "auto"):
            raise ValueError('warm_start is for solver="auto" and tune=False')
        if groups is not None and not (self.tune or getattr(self, "calibrate", False) or self.l2 == 0 or self.C == np.inf):
            raise ValueError("groups is for the folds of tune=True or calibrate=True, or the standard errors of l2=0")
        return "tune" if self.tune else "train"

    def _starts_warm(self, classes: NDArray[Any] | None) -> tuple[bool, NDArray[Any] | None]:
        """Returns whether a fit starts from the last one, and the classes that it may then have."""
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return False, classes
        if classes is None:
            return True, None
        known = vars(self)["classes_"]
        return (True, np.union1d(known, classes)) if are_numbers(known) == are_numbers(classes) else (False, classes)

    def _check_for_stream(self) -> None:
        for name in ("tune", "calibrate", "solver", "tol", "errors"):
            if hasattr(self, name) and getattr(self, name) != getattr(type(self), name):
                raise ValueError(f"partial_fit would ignore {name}")

    def _declared_classes(self, classes: ArrayLike | None, in_batch: NDArray[Any]) -> NDArray[Any]:
        known: NDArray[Any] | None = vars(self).get("classes_")
        if known is not None and (classes is None or np.array_equal(known, classes)) and set(in_batch.tolist()) <= set(known.tolist()):
            return known
        declared = known if classes is None else np.unique(np.asarray(classes))
        if declared is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if known is not None and not np.isin(known, declared).all():
            raise ValueError(f"classes={classes!r} is not the same as on the last call, which was {known!r}; it may only grow")
        if not np.isin(in_batch, declared).all():
            raise ValueError(f"y has the labels {np.setdiff1d(in_batch, declared)}, which are not in classes")
        return declared

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _adopt(self, reply: Reply, classes: NDArray[Any] | None) -> None:
        """Takes on a model. The classes are sorted, and include the model's."""
        self._description, self._model_file = reply.model, reply.arrays[0]
        self.report_: dict[str, Any] = reply.model["fit"]
        self.objective_: float | None = self.report_["objective"]
        self.lower_bound_: float | None = self.report_["lower_bound"]
        self.converged_: bool = self.report_["converged"]
        self.guarantee_: float | None = self.report_.get("guarantee")
        self.l2_: float = np.inf if self.report_["l2"] is None else float(self.report_["l2"])
        self.l1_ = float(self.report_["l1"])
        for name in {"coef_", "_weights", "support_", "dual_coef_", "n_support_"} & set(vars(self)):
            delattr(self, name)
        if "kernel" in self.report_:
            self._adopt_support(reply)
            return
        self._weights = self._weights_in(reply)
        intercepts = self._arrange(np.array(reply.model["intercepts"], dtype=float))
        self.coef_: Floats = self._weights[0] if classes is None else self._weights
        self.intercept_: Any = float(intercepts[0]) if classes is None else intercepts
        if reply.model["has_shapes"]:
            del self.coef_, self.intercept_

    def _weights_in(self, reply: Reply) -> Matrix:
        return self._arrange(np.array([np.frombuffer(array) for array in reply.arrays[1:]]).T).T

    def _adopt_support(self, reply: Reply) -> None:
        sizes = reply.model["sizes"]
        sign = self._arrange(np.ones(1))[0] if len(sizes) <= 2 else 1
        self.support_, self.n_support_ = np.frombuffer(reply.arrays[1], np.uint32).astype(np.intp), np.array(sizes)
        self.dual_coef_ = sign * np.frombuffer(reply.arrays[2]).reshape(-1, max(1, len(sizes) - 1)).T
        if sign < 0:  # the model has the second class's vectors first
            self.support_, self.dual_coef_, self.n_support_ = np.roll(self.support_, sizes[1]), np.roll(self.dual_coef_, sizes[1], 1), self.n_support_[::-1]
        self.intercept_ = sign * np.array(reply.model["intercepts"])

    def _with_rows(self, action: str, X: Features) -> Request:
        """Starts a request about later rows."""
        raise NotImplementedError

    def _ask(self, action: str, X: Features) -> bytes:
        request = self._with_rows(action, X)
        request.fields["flags"].append(f"--threads={threads_for(self.n_jobs)}")
        return request.send().arrays[0]

    if not TYPE_CHECKING:  # to which it would make every name an attribute
        def __getattr__(self, name: str) -> object:
            if name in ("coef_", "weights_", "_weights") and "support_" in vars(self):
                raise AttributeError(f"a model with a kernel has no {name.lstrip('_')}; see support_ and dual_coef_")
            if name in ("coef_", "intercept_") and "_description" in vars(self):
                raise AttributeError(f"{name} would be only a part of this model, which has curves, a calendar, codes or pairs. "
                                     'Use importances_ and effect(name), or fit with expand="none"')
            if name == "tuning_":
                raise AttributeError("tuning_ is set by a fit with tune=True")
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model_file")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ordinary model file, for `load`, the command `descent` or Go.

        Parameters
        ----------
        path : str or path
            It must be new, empty or a model, and is replaced whole or not at all.
        """
        request = self._about_model("save", f"--output={absolute(path)}")
        try:
            request.send()
        except ValueError as refusal:
            raise OSError(str(refusal)) from None

    def _about_model(self, action: str, *flags: str) -> Request:
        check_is_fitted(self)
        request = Request(action, flags, self._model_file)
        if self._description["input"] == "matrix" and hasattr(self, "feature_names_in_"):
            request.fields["column_names"] = self.feature_names_in_.tolist()
        if self._label_form != "lists" and "multi_label" in self.report_:
            request.fields["indicator"] = {"columns": len(self.classes_), "form": self._label_form}
        return request

    def export(self, path: str | os.PathLike[str], to: str = "json") -> None:
        """Write the model in a form that other tools read, as `descent export` does.

        Parameters
        ----------
        path : str or path
        to : {"json", "onnx", "liblinear", "libsvm", "compact"}
        """
        request = self._about_model("export", f"--output={absolute(path)}")
        request.fields["format"] = to
        request.send()

    def report(self, path: str | os.PathLike[str], X: Features | None = None, y: ArrayLike | str | None = None) -> None:
        """Write one self-contained HTML page about the model, as `descent report` does. Given X and y, it measures the model on them."""
        request = self._about_model("report", f"--output={absolute(path)}")
        if X is not None:
            self._add_labelled_rows(request, X, y)
        elif y is not None:
            raise ValueError("y needs X")
        request.send()

    def explain(self, X: Features) -> "pd.DataFrame":
        """Return what each effect adds to each row's score. A row sums to its score, less a constant.

        A frame's effects are measured from their means over the training rows, and a matrix's from 0. With over
        two classes the columns have two levels, of which the first is the class.
        """
        import pandas as pd

        check_is_fitted(self)
        if "kernel" in self.report_:
            raise ValueError("explain needs weights, and a model with a kernel has only support vectors")
        amounts, names = self._contributions(X)
        amounts = amounts * self.report_.get("calibration", {"slope": 1})["slope"]
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(amounts) else None
        if amounts.shape[2] == 1:
            return pd.DataFrame(amounts[:, :, 0], index=index, columns=names)
        columns = pd.MultiIndex.from_product([self.classes_, names], names=["class", "effect"])
        return pd.DataFrame(amounts.transpose(0, 2, 1).reshape(len(amounts), -1), index=index, columns=columns)

    @property
    def tuning_(self) -> "pd.DataFrame":
        """Each penalty that `tune` tried. The frame's attrs have the rest of the search's account."""
        import pandas as pd

        if "tuning" not in vars(self).get("report_", {}):
            raise AttributeError("tuning_")
        tuning = dict(self.report_["tuning"])
        curve = pd.DataFrame(tuning.pop("curve"))
        curve["chosen"] = curve.index == tuning["best"]
        curve.attrs = tuning
        return curve

    def _path_from(self, reply: Reply, classes: NDArray[Any] | None) -> Path:
        lambdas, objectives, bounds = np.frombuffer(reply.arrays[0]).reshape(-1, 3).T.copy()
        intercepts = np.frombuffer(reply.arrays[1]).reshape(len(lambdas), -1).copy()
        coefs = np.frombuffer(reply.arrays[2]).reshape(*intercepts.shape, -1)
        if classes is not None:
            positions = find_classes(reply.model["fit"]["classes"], classes)
            classes, order = classes[np.sort(positions)], np.argsort(positions)
            if len(order) > 2:
                return Path(lambdas, coefs[:, order], intercepts[:, order], objectives, bounds, reply.names, classes)
            if order[0] == 1:
                coefs, intercepts = -coefs, -intercepts
        return Path(lambdas, coefs[:, 0], intercepts[:, 0], objectives, bounds, reply.names, classes)

    def summary(self) -> str:
        """Return what the command prints of a fit: the problem, the solver and the proof."""
        check_is_fitted(self)
        return Request("summary", model=self._model_file).send().arrays[0].decode()

    def coef_table(self) -> "pd.DataFrame":
        """Return the weights with their standard errors, p-values and 95% intervals.

        It needs pandas, `l2=0`, and the squared, logistic, Poisson, Gamma or Tweedie loss. The errors are as `errors` says. A frame's
        categories are measured `against` their commonest, or the first of two. Collinear features are left out, and named in the result's `attrs`.
        """
        import pandas as pd

        check_is_fitted(self)
        inference = dict(self._description["inference"])
        if reason := inference.get("no_standard_errors_because"):
            raise ValueError(f"there are no standard errors, since {reason}")
        rows = inference.pop("coefficients", [])
        table = pd.DataFrame(rows, index=pd.Index([self._column_of(row["feature"]) for row in rows], name="feature")).drop(columns="feature", errors="ignore")
        if self._arrange(np.ones(1))[0] < 0:  # the model's score is for the other class
            table = table.assign(weight=-table["weight"], low=-table["high"], high=-table["low"], ratio=1 / table["ratio"])
        table.attrs = {key: [*map(self._column_of, value)] if isinstance(value, list) else value for key, value in inference.items()}
        return table

    def _repr_mimebundle_(self, **kwargs: object) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)
        if self.__sklearn_is_fitted__() and "text/html" in bundle:
            bundle["text/html"] += self._about_model("display").send().arrays[0].decode()
        return bundle


def is_linear(estimator: Linear) -> bool:
    if estimator.kernel is not None:
        raise AttributeError("partial_fit is not available with a kernel")
    return True


class LinearRegressor(RegressorMixin, Linear, NumberParameters):
    def _request(self, action: str, classes: NDArray[Any] | None, are_sets: bool) -> Request:
        return self._new_request(action, [*self._flags(action), "--task=regress"])

    def predict(self, X: Features) -> Floats:
        """Return the prediction for each row of X."""
        return self._value(self._scores(X)[:, 0])

    def _value(self, scores: Floats) -> Floats:
        return np.exp(scores) if self._description["has_log_link"] else scores

    def _interval(self, request: Request, level: float) -> Floats:
        """Sends a request that has the rows."""
        request.fields["level"] = float(level)
        return np.frombuffer(request.send().arrays[0]).reshape(-1, 2).copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags
