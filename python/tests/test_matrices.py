"""Fits to matrices, against closed forms and scikit-learn."""

import io

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.datasets import dump_svmlight_file

from descent_learn import Classifier, Regressor, load


def ridge(X, y, l2):
    centred = X - X.mean(axis=0)
    return np.linalg.solve(centred.T @ centred / len(X) + l2 * np.eye(X.shape[1]), centred.T @ (y - y.mean()) / len(X))


def with_long_indices(X):
    X = scipy.sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_each_entry_in_two_halves(X):
    X = scipy.sparse.csr_array(X)
    return scipy.sparse.csr_array((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr), X.shape)


@pytest.mark.parametrize("height", [50, 60_000])  # the second is sent in float32
@pytest.mark.parametrize("layout", [
    np.asarray, np.asfortranarray, pd.DataFrame, lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    *(lambda X, kind=kind: X.astype(kind) for kind in ("float16", "float32", ">f8", "int8", "uint64", "longdouble", object)),
    scipy.sparse.csr_matrix, scipy.sparse.csc_array, scipy.sparse.coo_array, with_long_indices, with_each_entry_in_two_halves,
])
def test_every_layout_gives_the_ridge_solution(layout, height):
    rng = np.random.default_rng(2)
    X = rng.integers(0, 9, size=(height, 6)).astype(float)
    X[:, 2] = 0
    y = X @ np.arange(6) + rng.normal(size=height)
    assert_allclose(Regressor(l2=0.1, tol=1e-10).fit(layout(X), y).coef_, ridge(X, y, 0.1), atol=1e-5)


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_the_proof_is_of_the_float64_values(offset):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(70_000, 4)) + offset
    y = X[:, 0] - X[:, 1] + rng.normal(size=len(X))
    model = Regressor(l2=1e-3).fit(X, y)

    def objective(w):
        return np.var(y - (X - offset) @ w) / 2 + 1e-3 / 2 * w @ w

    assert model.lower_bound_ <= objective(ridge(X - offset, y, 1e-3)) * (1 + 1e-12)
    assert objective(model.coef_) <= model.lower_bound_ * (1 + 1e-4)


def test_values_too_small_for_float32_count():
    X = np.random.default_rng(4).normal(size=(70_000, 4))
    assert_allclose(Regressor(l2=0).fit(X * [1e-50, 1, 1, 1], X[:, 0]).coef_[0], 1e50, rtol=1e-5)


@pytest.mark.parametrize(("ours", "theirs"), [
    (Regressor(l1=0.1, tol=1e-9), linear_model.Lasso(0.1, tol=1e-12)),
    (Regressor(l1=0.05, l2=0.05, tol=1e-9), linear_model.ElasticNet(0.1, tol=1e-12)),
    (Regressor(loss="poisson", l2=0.1, tol=1e-9), linear_model.PoissonRegressor(alpha=0.1, tol=1e-10)),
    (Regressor(loss="quantile", quantile=0.8, l1=0.01, tol=1e-9), linear_model.QuantileRegressor(quantile=0.8, alpha=0.01)),
])
def test_regressions_agree_with_scikit_learn(rows, ours, theirs):
    X, y = rows[0], np.exp(rows[1] / 3)
    weights = np.arange(len(y)) % 3 + 0.37
    assert_allclose(ours.fit(X, y, weights).predict(X), theirs.fit(X, y, weights).predict(X), atol=1e-3)


@pytest.mark.parametrize("labels", [
    [3, 1], [True, False], ["b", "a"], ["9", "10"], ["10", "9", "-1"], ["a", "A", "NA"], [2**60 + 1, 2**60], [2.0, -1.0, 7.0], ["x,y=1", " "],
])
def test_probabilities_agree_with_scikit_learn_whatever_the_labels(rows, labels):
    X, score = rows
    y = np.array(labels)[np.digitize(score, [0, 2][:len(labels) - 1])]
    common = {"C": 0.5, "class_weight": {labels[0]: 3}, "tol": 1e-10}
    ours = Classifier(**common).fit(X, y)
    weights = np.where(y == labels[0], 3, 1)
    theirs = linear_model.LogisticRegression(C=0.5, tol=1e-10, max_iter=1000).fit(X, y, weights)
    assert ours.predict(X).dtype == y.dtype
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


def test_only_a_model_with_probabilities_offers_them(rows):
    assert not hasattr(Classifier(loss="hinge"), "predict_proba")
    assert not hasattr(Classifier(loss="hinge").fit(rows[0], rows[1] > 0).set_params(loss="logistic"), "predict_proba")


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_the_textbook_methods_keep_their_guarantee(rows, solver):
    X, y = rows[0], rows[1] > 0
    common = {"loss": "hinge", "l2": 0.01, "fit_intercept": False}
    model = Classifier(solver=solver, radius=5, steps=20_000, **common).fit(X, y)
    assert 0 <= model.objective_ - Classifier(**common).fit(X, y).lower_bound_ <= model.guarantee_ < 1


def test_tuning_finds_the_features_that_matter(rows):
    model = Regressor(tune=True, penalty="l1").fit(*rows, groups=np.arange(300) // 10)
    assert model.l1_ in [trial["lambda"] for trial in model.report_["tuning"]["curve"]]
    assert_allclose(model.coef_, [2, -1, 0.5, 0, 0, 0], atol=0.2)
    with pytest.raises(ValueError, match="groups"):
        model.fit(*rows, groups=np.arange(300) % 2)


def test_a_warm_start_is_sooner_and_takes_up_new_columns():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(4000, 50))
    y = X.sum(axis=1) > rng.normal(size=4000)
    model = Classifier(l1=1e-3, warm_start=True).fit(X * (np.arange(50) > 0), y)
    cold = Classifier(l1=1e-3).fit(X, y)
    assert model.fit(X, y).objective_ == pytest.approx(cold.objective_, rel=1e-4)
    assert model.fit(X, y).report_["passes"] < cold.report_["passes"]


def test_partial_fit_does_not_depend_on_the_batches(rows):
    X, y = rows[0], np.array(["c", "a", "b"])[np.digitize(rows[1], [-1, 1])]
    whole, pieces = Classifier().partial_fit(X, y, ["a", "b", "c"]), Classifier()
    for first, last in [(0, 1), (1, 2), (2, 100), (100, 300)]:
        pieces.partial_fit(X[first:last], y[first:last], ["a", "b", "c"])
    assert_allclose(pieces.coef_, whole.coef_, rtol=1e-4, atol=1e-5)
    with pytest.raises(ValueError, match="not in classes"):
        pieces.partial_fit(X[:1], ["d"])


def test_partial_fit_nears_the_true_weights():
    rng, model = np.random.default_rng(6), Regressor()
    for _ in range(5):
        X = rng.normal(size=(2000, 3))
        model.partial_fit(X, X @ [1, -2, 3] + rng.normal(size=2000))
    assert_allclose(model.coef_, [1, -2, 3], atol=0.1)


@pytest.mark.parametrize("parameters", [{}, {"loss": "hinge", "calibrate": True}])
def test_model_files_go_both_ways(rows, parameters, command, tmp_path):
    X, y = rows[0], np.array([10, 9, -1])[np.digitize(rows[1], [0, 2])]
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=False)
    model = Classifier(**parameters).fit(X, y)
    model.save(tmp_path / "model")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "model", tmp_path / "rows", parse=str)))
    assert_allclose(printed[["p_-1", "p_9", "p_10"]], model.predict_proba(X), atol=1e-5)
    assert_array_equal(load(tmp_path / "model").predict(X), printed["prediction"])
    with pytest.raises(OSError, match="rows"):
        model.save(tmp_path / "rows")


def test_a_penalty_factor_is_a_rescaled_column(rows, tmp_path):
    X, score = rows
    factors = np.array([0, 0.5, 1, 2, 4, 8])
    scales = np.where(factors == 0, 1e-7, factors)
    theirs = linear_model.Lasso(alpha=0.2, tol=1e-12).fit(X / scales, score)
    ours = Regressor(l1=0.2, penalty_factor=factors).fit(X, score)
    assert_allclose(ours.coef_, theirs.coef_ / scales, atol=1e-5)
    ours.save(tmp_path / "m")
    assert load(tmp_path / "m").penalty_factor == {0: 0, 1: 0.5, 3: 2, 4: 4, 5: 8}
