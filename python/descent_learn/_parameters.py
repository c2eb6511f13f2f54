"""The estimators' parameters, their documentation, and the flags that they stand for."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar, cast

import joblib
import numpy as np
from sklearn.utils import check_random_state

from ._spellings import spelled

T = TypeVar("T", bound=type)

# Every other parameter is the flag of the same name, and is passed only if it is not the default.
NOT_FLAGS = {"fit_intercept", "class_weight", "tune", "warm_start", "n_jobs", "random_state", "verbose", "increasing", "decreasing", "time", "positive",
             "penalty_factor", "cv"}
FOR_TUNING = ("penalty", "folds", "metric", "rule", "l1_ratio")
ADVICE_WITHOUT_TUNING = {
    "penalty": "; to set a penalty, give l1, l2 or C",
    "l1_ratio": " and path; for one fit give l1=alpha * l1_ratio and l2=alpha * (1 - l1_ratio), where alpha is 1 / (C * rows)",
}
LISTS = {"ignore", "categorical", "numeric", "text", "cross", "missing", "expand"}


@dataclass(kw_only=True, repr=False, eq=False)
class FitParameters:
    """
    C : float, optional
        The L2 penalty as scikit-learn spells it: l2 = 1 / (C * total weight). With none of
        C, l2 and l1, the penalty suits the loss; for classes it is C=1.
    l2, l1 : float, optional
        The objective is the mean loss, plus l2/2 times the squares of the weights, plus l1
        times their sizes. l1 alone means no L2 penalty, and l2=0 alone means no penalty at all.
    kernel : {"rbf", "poly", "linear"}, optional
        Fits a support vector machine, as `SVC` and `SVR` do. "hinge" or "epsilon-insensitive" then takes the place of the default loss.
    gamma : float or "scale", default="scale"
        The kernel's. "scale" is 1 / (features * their variance), and `tune` chooses it for "rbf".
    degree, coef0 : int and float, default=3 and 0
        Those of "poly".
    penalty_factor : dict or array-like, optional
        Multiplies the penalty on a column's weights, and 0 leaves them free. It is a dict by column or, for a matrix, has one for each.
    fit_intercept : bool, default=True
        The intercept is never penalised.
    increasing, decreasing : list, optional
        Columns that may move the prediction, or the score of `classes_[1]`, only that way. They are
        names or, for a matrix, positions from 0.
    nonnegative : bool, default=False
        Keeps every weight at 0 or above.
    tol : float, default=1e-4
        The fit stops once its objective is proven to be within this share of the optimum.
    tune : bool, default=False
        Chooses the penalty, and a frame's expansions, by cross-validation, and then fits all the rows.
    penalty : {"l2", "l1"}, default="l2"
        Which penalty `tune` chooses. Without `tune`, "l1" only tells scikit-learn that `l1` makes the model sparse.
    folds : int, default=5
        The number of folds for `tune`.
    cv : int, splitter or iterable, optional
        The folds for `tune`, as scikit-learn takes them: their number, a splitter such as `GroupKFold`, or pairs of arrays of positions.
    l1_ratio : float, optional
        For `tune` and `path`, the share of each penalty that is l1. The rest is l2. For `path` it is 1 by default.
    rule : {"best", "1se"}, default="best"
        "1se" has `tune` take the strongest penalty that is within a standard error of the best.
    time : str or int, optional
        A column of dates or numbers. `tune` then tests each fold on rows later than those it learned from. By
        default it does so for a frame's dates if rows near in them are alike; "none" stops that.
    errors : {"robust", "classical", "none"}, optional
        The standard errors of `coef_table`. Robust ones are clustered if `fit` is given `groups`. They are the default,
        except for a matrix with over 10⁹ rows × columns², where they would take many times as long as the fit.
    metric : str, optional
        What `tune` goes by, such as "accuracy". By default it is the held-out loss, or AUC for a hinge.
    solver : {"auto", "gd", "sgd", "asgd"}, default="auto"
        All but "auto" take a set number of steps. "gd" and "sgd" are the textbook methods.
    steps, epochs : int, optional
        How long "gd", "sgd" or "asgd" runs.
    batch : int, optional
        The rows in each step of "sgd".
    radius, step : float, optional
        The ball that "gd" or "sgd" stays in, and the size of its steps.
    decay : bool, default=False
        Divides step t by the square root of t.
    average : {"mean", "tail", "last"}, default="mean"
        Which iterates of "gd" or "sgd" make the result.
    sampling : {"replace", "shuffle", "once"}, default="replace"
        How "sgd" draws rows.
    warm_start : bool, default=False
        Starts from the last fit. That changes how soon the optimum is found, not what it is. Its classes stay in `classes_`.
    half_life : float, optional
        For `partial_fit`, how many rows later a row counts half, or inf for never. By default it forgets when the rows change.
    n_jobs : int, optional
        The most threads to use. By default it is OMP_NUM_THREADS, which joblib sets in
        its workers, or else one for each processor.
    random_state : int or RandomState, optional
        Seeds the order of the rows. The default is the fixed seed 0.
    verbose : bool, default=False
        Shows a progress bar.
    """

    C: float | None = None
    l2: float | None = None
    l1: float | None = None
    kernel: str | None = None
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    penalty_factor: Mapping[Any, float] | Sequence[float] | None = None
    fit_intercept: bool = True
    increasing: Sequence[str | int] | None = None
    decreasing: Sequence[str | int] | None = None
    nonnegative: bool = False
    tol: float = 1e-4
    tune: bool = False
    penalty: str = "l2"
    folds: int = 5
    cv: Any = None
    l1_ratio: float | None = None
    rule: str = "best"
    time: str | int | None = None
    errors: str | None = None
    metric: str | None = None
    solver: str = "auto"
    steps: int | None = None
    epochs: int | None = None
    batch: int | None = None
    radius: float | None = None
    step: float | None = None
    decay: bool = False
    average: str = "mean"
    sampling: str = "replace"
    warm_start: bool = False
    half_life: float | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    verbose: bool = False


@dataclass(kw_only=True, repr=False, eq=False)
class ClassParameters(FitParameters):
    """
    loss : {"logistic", "hinge", "squared-hinge"}, default="logistic"
        With more than two classes, the first is a softmax, and the others fit each class against the rest. For several labels
        a row, or over 1,500 classes, they all do that, the default penalty has a small l1, and "squared-hinge" is far the fastest.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows.
    calibrate : bool, default=False
        Gives a hinge loss probabilities, fitted to held-out scores.
    positive : label, optional
        The one of two classes that "f1", "precision", "recall", `threshold` and signs refer to. By default
        the first three mean 1, True or "yes", or else the rarer class, and the others mean `classes_[1]`.
    threshold : float, optional
        `classes_[1]` of two, or each of several labels, is predicted above this probability, or this score if there are none.
        With `tune`, the metrics "f1", "balanced_accuracy" and "micro_f1" choose it.
    """

    loss: str = "logistic"
    class_weight: Mapping[Any, float] | str | None = None
    calibrate: bool = False
    positive: Any = None
    threshold: float | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class NumberParameters(FitParameters):
    """
    loss : {"squared", "huber", "absolute", "quantile", "epsilon-insensitive", "poisson", "gamma", "tweedie"}, default="squared"
        The last three predict the exponential of the score.
    power : float, optional
        That of the Tweedie loss, between 1 and 2. By default it is 1.5.
    quantile, delta, tube : float, optional
        The parameters of the quantile, Huber and epsilon-insensitive losses. By default
        the first is 0.5, and the others follow the spread of the target.
    """

    loss: str = "squared"
    power: float | None = None
    quantile: float | None = None
    delta: float | None = None
    tube: float | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class TableParameters:
    """
    ignore, categorical, numeric, text : list of str, optional
        Columns to leave out, or to read as that kind whatever they look like.
    offset, exposure : str, optional
        Columns that are added to the score: the first as it is, and the second as its logarithm.
    frequency : str, optional
        A column of how many rows each stands for, in standard errors and folds too.
    cross : list of (str, str), optional
        Pairs of columns whose products are features too.
    expand : str or list of str, optional
        Any of "calendar", "curves", "codes", "characters" and "pairs"; or "all", or "none". By default
        there are none, and `tune` keeps those that help.
    missing : list of str, optional
        The cells that have no value, in place of NA, null, ? and the like.
    no_scale : bool, default=False
        Uses numbers as they are, instead of standardising them.
    hash_bits : int, optional
        Hashes categories, words and products into 2**hash_bits features.
    decimal : {"point", "comma"}, optional
        Settles strings such as "1,234".
    date_order : {"dmy", "mdy", "ymd"}, optional
        Settles strings such as "01/02/2024".
    memory, temp_dir : str, optional
        A cap on the child process's memory, such as "4GiB", and the folder for what does not fit.
    """

    ignore: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None
    text: Sequence[str] | None = None
    offset: str | None = None
    exposure: str | None = None
    frequency: str | None = None
    cross: Sequence[tuple[str, str]] | None = None
    expand: Sequence[str] | None = None
    missing: Sequence[str] | None = None
    no_scale: bool = False
    hash_bits: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    memory: str | None = None
    temp_dir: str | None = None


FITTED_ATTRIBUTES = """\
coef_ : ndarray
    The weights, in the units of X: a row for each score of a classifier, or one vector for a regressor.
    It is sparse for many labels. A model has none under a kernel, or if it has curves, a calendar, codes or pairs.
intercept_ : ndarray or float
support_, dual_coef_, n_support_ : ndarray
    Under a kernel, as in `SVC` and `SVR`.
objective_, lower_bound_ : float or None
    The optimum is proven to lie between these. A fit with no penalty has no bound, and
    one from `partial_fit` has neither.
converged_ : bool
    Whether the fit is proven to be within `tol` or, with no penalty, is stationary.
guarantee_ : float or None
    The theory's bound on the excess of "gd" or "sgd".
l2_, l1_ : float
    The penalties that were used.
tuning_ : pandas.DataFrame
    After `tune`, each penalty's held-out metric and its standard error.
report_ : dict
    All that `descent train --json` says of the fit, with any tuning curve.
n_features_in_ : int
feature_names_in_ : ndarray
    The columns of X, if they have names."""


def document(*groups: type) -> Callable[[T], T]:
    """Puts the docstrings of some groups of parameters in place of {parameters}, and fills in {attributes}."""
    def decorate(estimator: T) -> T:
        text = "\n".join(inspect.getdoc(group) or "" for group in groups)
        estimator.__doc__ = (inspect.getdoc(estimator) or "").replace("{parameters}", text).replace("{attributes}", FITTED_ATTRIBUTES)
        return estimator

    return decorate


def as_list(value: Sequence[object] | None) -> Sequence[object]:
    return [] if value is None else [value] if isinstance(value, str | Integral) else value


def absolute(path: str | os.PathLike[str]) -> str:
    """The child does not follow Python from one folder to another."""
    return os.fspath(Path(path).absolute())


@functools.cache
def flag_table(estimator: type) -> list[tuple[str, str, object]]:
    """Returns the name, the flag and the default of each parameter that has one."""
    return [(field.name, "--cost" if field.name == "C" else "--" + field.name.replace("_", "-"), field.default)
            for field in fields(estimator) if field.name not in NOT_FLAGS]


def flags_of(parameters: FitParameters, action: str) -> Iterator[str]:
    for name, flag, default in flag_table(cast(type, type(parameters))):
        value = getattr(parameters, name)
        if name in LISTS:
            items = [""] if name == "missing" and value is not None and len(value) == 0 else as_list(value)
            yield from (f"{flag}={','.join(map(str, item)) if isinstance(item, tuple | list) else item}" for item in items)
        elif (name == "loss" and parameters.kernel is None) or (value is not default and value != default):
            if name == "penalty" and value == "l1" and parameters.l1 and not parameters.tune:
                continue  # it is how SelectFromModel knows a lasso
            if name in FOR_TUNING and not parameters.tune and action != "path":
                raise ValueError(f"{name} is for tune=True" + ADVICE_WITHOUT_TUNING.get(name, ""))
            yield f"{flag}={absolute(value) if name == 'temp_dir' else spelled(name, value)}"
    for name in ("fit_intercept", "tune", "warm_start"):
        if not isinstance(getattr(parameters, name), bool | np.bool_):
            raise ValueError(f"{name} must be True or False, not {getattr(parameters, name)!r}")  # noqa: TRY004 - as scikit-learn does
    yield f"--no-intercept={not parameters.fit_intercept}"
    yield f"--threads={threads_for(parameters.n_jobs)}"
    yield f"--seed={seed_for(parameters.random_state)}"


def threads_for(n_jobs: int | None) -> int:
    """Returns 0 for one thread on each processor."""
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else 0
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


def seed_for(random_state: int | np.random.RandomState | None) -> int:
    if random_state is None or isinstance(random_state, int | np.integer):
        return int(random_state or 0)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))
