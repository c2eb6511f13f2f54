"""scikit-learn's names for what descent has too, and the equivalents of its parameters that descent lacks."""

from collections.abc import Iterable

SPELLINGS = {
    "loss": {
        "log_loss": "logistic", "squared_hinge": "squared-hinge", "squared_error": "squared", "absolute_error": "absolute",
        "epsilon_insensitive": "epsilon-insensitive",
    },
    "metric": {
        "roc_auc": "auc", "roc_auc_ovr": "macro_auc", "f1_macro": "macro_f1", "f1_micro": "micro_f1",
        "neg_log_loss": "log_loss", "neg_brier_score": "brier",
        "neg_mean_squared_error": "rmse", "neg_root_mean_squared_error": "rmse", "neg_mean_absolute_error": "mae",
        "neg_mean_poisson_deviance": "poisson_deviance", "neg_mean_gamma_deviance": "gamma_deviance",
    },
}

NO_NEED = "there is no need of it, since {}"
EQUIVALENTS = {
    "alpha": "for Lasso's give l1=alpha; for Ridge's, C=1/alpha; for that of SGDClassifier or PoissonRegressor, l2=alpha",
    "alphas": "tune=True chooses the penalty, and path fits a hundred",
    "Cs": "tune=True chooses the penalty",
    "scoring": "give metric",
    "epsilon": "give tube, or delta for the Huber loss",
    "positive": "give nonnegative=True",
    "max_iter": NO_NEED.format("a fit goes on until it is proven to be within tol"),
    "multi_class": "the logistic loss is a softmax, and a hinge loss fits each class against the rest",
    "intercept_scaling": NO_NEED.format("the intercept is never penalised; see fit_intercept"),
    "copy_X": NO_NEED.format("X is never changed"),
    "probability": "give calibrate=True",
    "cache_size": NO_NEED.format("a kernel's cache takes what memory there is"),
    **dict.fromkeys(("dual", "precompute", "selection", "shrinking"), NO_NEED.format('solver="auto" chooses its own methods')),
}


def spelled(parameter: str, value: object) -> object:
    """Returns descent's name for a parameter's value."""
    return SPELLINGS.get(parameter, {}).get(value, value) if isinstance(value, str) else value


def explain_unknown(estimator: str, given: Iterable[str], known: Iterable[str]) -> str | None:
    """Returns what to do about the first parameter that only scikit-learn has."""
    return next((f"{estimator} has no parameter {name}; {EQUIVALENTS[name]}" for name in given if name in EQUIVALENTS and name not in known), None)
