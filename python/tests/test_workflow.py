"""What a notebook needs beyond fit and predict, and the tools that are used beside scikit-learn."""

import json
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import shap
from ipykernel import kernelspec
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFE
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.model_selection import GroupKFold, PredefinedSplit, TimeSeriesSplit, cross_val_score

from descent_learn import Classifier, Regressor, TableClassifier, TableRegressor

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def penguins(penguins_file):
    return pd.read_csv(penguins_file).dropna()


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    kernelspec.install(prefix=str(tmp_path), kernel_name="tested")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "share" / "jupyter"))
    (tmp_path / "hires.csv").symlink_to(EXAMPLES / "hires.csv")
    notebook = nbformat.read(EXAMPLES / "hires.ipynb", 4)
    nbclient.NotebookClient(notebook, kernel_name="tested", resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<svg" in output.get("text/html", "") for output in shown)
    assert json.loads((tmp_path / "hires.json").read_text())["shapes"]


def test_a_row_of_explain_sums_to_its_score(penguins):
    model = TableClassifier(expand="curves").fit(penguins, "sex")
    effects = model.explain(penguins)
    assert np.ptp(effects.sum(axis=1) - model.decision_function(penguins)) < 1e-6
    assert_allclose(effects.mean(), 0, atol=1e-6)
    assert effects.index.equals(penguins.index)

    model = TableClassifier().fit(penguins, "species")
    assert np.ptp(model.explain(penguins)["Gentoo"].sum(axis=1) - model.decision_function(penguins)[:, 2]) < 1e-6


def test_a_matrix_model_of_the_transform_is_the_frames_model(penguins):
    model = TableRegressor(l2=0.1, tol=1e-10).fit(penguins, "body_mass_g")
    features = model.transform(penguins)
    again = linear_model.Ridge(0.1 * len(penguins)).fit(features.toarray(), penguins.body_mass_g)
    assert_allclose(again.predict(features), model.predict(penguins), rtol=1e-4)
    assert_array_equal(features[:, list(model.get_feature_names_out()).index("sex=male")].toarray()[:, 0], penguins.sex == "male")


def test_reports_and_exports_are_the_commands(penguins, command, tmp_path):
    model = TableClassifier().fit(penguins, "species")
    model.save(tmp_path / "m")
    model.export(tmp_path / "m.json", to="json")
    assert json.loads((tmp_path / "m.json").read_text()) == command("export", tmp_path / "m", "--to", "json")
    model.report(tmp_path / "m.html", penguins, "species")
    assert "Confusion matrix" in (tmp_path / "m.html").read_text()


def test_one_row_and_plain_texts(penguins):
    model = TableClassifier().fit(penguins, "species")
    for row in penguins.iloc[5], penguins.iloc[5].to_dict():
        assert_allclose(model.predict_proba(row), model.predict_proba(penguins.iloc[[5]]))
    texts = [f"{word} film {k % 7}" for k in range(20) for word in ("good", "bad")]
    model = TableClassifier().fit(texts, ["yes", "no"] * 20)
    assert model.predict(["bad", "so good"]).tolist() == model.predict(pd.Series(["bad", "so good"])).tolist() == ["no", "yes"]


@pytest.mark.parametrize("cv", [TimeSeriesSplit(4), GroupKFold(3), PredefinedSplit([-1] * 200 + [0] * 100)])
def test_cv_gives_the_folds(rows, cv):
    (X, y), groups = rows, np.arange(300) // 10 if isinstance(cv, GroupKFold) else None
    model = Regressor(tune=True, cv=cv, metric="neg_mean_absolute_error").fit(X, y, groups=groups)
    chosen = model.tuning_[model.tuning_.chosen].iloc[0]
    errors = [np.abs(linear_model.Ridge(chosen["lambda"] * len(train)).fit(X[train], y[train]).predict(X[test]) - y[test]).mean()
              for train, test in cv.split(X, y, groups)]
    assert chosen["mean"] == pytest.approx(np.mean(errors), rel=5e-3)


def test_the_path_is_scikit_learns(rows):
    X, y = rows
    path = Regressor(l1_ratio=0.7, tol=1e-10).path(X, y)
    lambdas, coefs, _ = linear_model.enet_path(X - X.mean(0), y - y.mean(), l1_ratio=0.7, eps=1e-4, tol=1e-12)
    assert_allclose(path.lambdas, lambdas, rtol=1e-6)
    assert_allclose(path.coefs, coefs.T, atol=1e-4)
    assert_allclose(path.intercepts, y.mean() - X.mean(0) @ coefs, atol=1e-4)


def test_the_one_error_rule_keeps_fewer(rows):
    best, sparser = (Regressor(tune=True, penalty="l1", rule=rule).fit(*rows) for rule in ("best", "1se"))
    assert sparser.l1_ > best.l1_
    assert np.flatnonzero(sparser.coef_).tolist() == [0, 1, 2]


def test_scikit_learns_spellings(rows):
    X, y = rows[0], rows[1] > 0
    assert Classifier(loss="squared_hinge").fit(X, y).objective_ == Classifier(loss="squared-hinge").fit(X, y).objective_
    assert Classifier(loss="log_loss", tune=True, metric="roc_auc").fit(X, y).tuning_.attrs["metric"] == "auc"
    with pytest.raises(TypeError, match="l1=alpha"):
        Regressor(alpha=1)
    with pytest.raises(TypeError, match="nonnegative"):
        Regressor(positive=True)


def test_shap(rows):
    X, y = rows[0], rows[1] > 0
    model = Classifier().fit(X, y)
    explained = shap.LinearExplainer(model, X)(X)
    assert_allclose(explained.values.sum(axis=1) + explained.base_values, model.decision_function(X), atol=1e-8)


def test_permutation_importance_and_partial_dependence(penguins):
    X, y = penguins[["flipper_length_mm", "island", "year"]].astype({"flipper_length_mm": float}), penguins.body_mass_g
    model = TableRegressor().fit(X, y)
    assert permutation_importance(model, X, y, random_state=0).importances_mean.argmax() == 0
    line = PartialDependenceDisplay.from_estimator(model, X, ["flipper_length_mm"], grid_resolution=5).lines_[0, 0]
    assert_allclose(np.diff(line.get_ydata()) / np.diff(line.get_xdata()), model.weights_.weight["flipper_length_mm"], rtol=1e-4)


def test_calibration_and_elimination(rows):
    X, y = rows[0], rows[1] > 0
    losses = [cross_val_score(model, X, y, scoring="neg_log_loss").mean() for model in (CalibratedClassifierCV(Classifier(loss="hinge")), Classifier())]
    assert losses[0] == pytest.approx(losses[1], abs=0.03)
    assert RFE(Regressor(), n_features_to_select=3).fit(*rows).support_.tolist() == [True] * 3 + [False] * 3
