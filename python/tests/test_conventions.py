"""The habits of scikit-learn."""

import doctest
import inspect
import pickle
import re
import subprocess

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import descent_learn
from descent_learn import Classifier, Regressor, TableClassifier, TableRegressor

ESTIMATORS = [Classifier, Regressor, TableClassifier, TableRegressor]


@parametrize_with_checks([Classifier(), Regressor(), Classifier(loss="hinge")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_parallel_search_over_a_pipeline(rows):
    X, score = rows
    search = GridSearchCV(make_pipeline(StandardScaler(), Regressor()), {"regressor__l2": [100, 1e-3]}, n_jobs=2).fit(X, score)
    assert search.best_params_ == {"regressor__l2": 1e-3}


def test_pickle_keeps_the_fit_and_clone_drops_it(rows):
    X, score = rows
    model = Classifier(loss="hinge", calibrate=True).fit(X, score > 0)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
    assert repr(clone(model)) == "Classifier(calibrate=True, loss='hinge')"
    assert not hasattr(clone(model), "coef_")


def test_a_fit_that_is_not_proven_warns(rows):
    X, score = rows
    X = np.column_stack([X, np.arange(len(X)) == score.argmax()])  # which separates one row
    with pytest.warns(ConvergenceWarning, match="a small l2 would"):
        Classifier(l2=0).fit(X, score > 0)


@pytest.mark.parametrize(("parameters", "message"), [
    ({"C": 1, "l2": 1}, "^l2 and C are two spellings"),
    ({"epochs": 3}, "^solver auto would ignore epochs"),
    ({"C": "big"}, 'C cannot be "big"'),
    ({"loss": "--hinge"}, '"--hinge"'),
    ({"loss": "squared"}, "squared"),
    ({"penalty": "l1"}, "give l1"),
    ({"tune": True, "solver": "sgd"}, "solver"),
    ({"class_weight": {"yes": 2}}, "class_weight names"),
    ({"fit_intercept": "no"}, "True or False"),
    ({"n_jobs": 0}, "n_jobs"),
])
def test_errors_name_parameters(rows, parameters, message):
    X, score = rows
    with pytest.raises(ValueError, match=message):
        Classifier(**parameters).fit(X, score > 0)


def test_predicting_starts_no_process(rows, monkeypatch):
    X, score = rows
    model = Regressor().fit(X, score)
    monkeypatch.delattr(subprocess, "Popen")
    assert model.predict(X[:1]) == pytest.approx(X[0] @ model.coef_ + model.intercept_)


def test_verbose_shows_a_bar(rows, capsys):
    Regressor(verbose=True).fit(*rows)
    assert "100%" in capsys.readouterr().err


def test_a_notebook_shows_the_proof_and_labels_stay_text(rows):
    X, score = rows
    page = Classifier().fit(X, np.where(score > 0, "<b>up", "down"))._repr_mimebundle_()["text/html"]
    assert "lower bound" in page
    assert "&lt;b&gt;up" in page
    assert "<b>up" not in page


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_parameter_is_documented(estimator):
    documented = re.findall(r"^([\w, ]+) : ", estimator.__doc__.split("Attributes\n")[0], re.MULTILINE)
    assert sorted(", ".join(documented).split(", ")) == sorted(inspect.signature(estimator).parameters)


def test_the_docstrings_examples():
    result = doctest.testmod(descent_learn._matrices)
    assert result.attempted > 0
    assert result.failed == 0


def test_every_flag_is_a_parameter_or_is_accounted_for(command):
    elsewhere = {
        "cost", "no_intercept", "seed", "threads", "task", "target", "labels", "weight", "group", "stream", "init", "output", "json", "help",
        # These are for files, or are refused as unknown parameters.
        "format", "sheet", "encoding", "header", "no_header", "validate", "checkpoint", "save_every",
    }
    usage = command("help", "train", parse=str) + command("help", "tune", parse=str)
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  (?:-\w,|   ) --([\w-]+)", usage, re.MULTILINE)}
    assert flags - set(TableClassifier().get_params()) - set(TableRegressor().get_params()) == elsewhere
