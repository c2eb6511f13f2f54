"""Kernels, beside LIBSVM as scikit-learn has it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from descent_learn import Classifier, Regressor, TableClassifier, load

KERNELS = [{"kernel": "rbf"}, {"kernel": "rbf", "gamma": 2.0}, {"kernel": "poly", "degree": 2, "coef0": 1.0}, {"kernel": "linear"}]


def curved(seed, rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5)) * (rng.random((rows, 5)) < 0.8)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=rows), rng


@pytest.mark.parametrize("seed", range(24))
def test_the_optimum_of_libsvm_is_within_the_bounds(seed):
    X, y, rng = curved(seed, [20, 150, 700][seed % 3])
    settings = {"gamma": 0.3} | KERNELS[seed // 6] | {"C": 10 ** rng.uniform(-1, 1)}
    if settings["kernel"] == "linear":
        del settings["gamma"]
    weights, given = rng.integers(1, 4, len(y)), scipy.sparse.csr_matrix(X) if seed % 4 < 2 else X
    if seed % 2:
        y = np.sign(y)
        ours, theirs = Classifier(**settings), SVC(tol=1e-7, **settings)
    else:
        ours, theirs = Regressor(tube=0.2, **settings), SVR(epsilon=0.2, tol=1e-7, **settings)
    ours.fit(given, y, sample_weight=weights)
    theirs.fit(X, y, sample_weight=weights)

    def objective(model):
        K = pairwise_kernels(X, X[model.support_], settings["kernel"], filter_params=True, **{k: v for k, v in settings.items() if k != "kernel"})
        scores = K @ model.dual_coef_[0] + model.intercept_[0] if np.ndim(model.intercept_) else K @ model.dual_coef_[0] + model.intercept_
        losses = np.maximum(0, 1 - y * scores if seed % 2 else np.abs(y - scores) - 0.2)
        return (model.dual_coef_[0] @ K[model.support_] @ model.dual_coef_[0] / (2 * settings["C"]) + weights @ losses) / weights.sum()

    assert_allclose(ours.objective_, objective(ours), rtol=1e-9)
    assert ours.lower_bound_ <= objective(theirs)
    assert ours.objective_ <= objective(theirs) * (1 + 1e-4)


@pytest.mark.parametrize("settings", KERNELS)
def test_several_classes_are_as_in_svc(settings, tmp_path):
    X, score, _ = curved(1, 300)
    y, later = np.array(["low", "mid", "high", "top"])[np.digitize(score, [-0.7, 0.2, 1.2])], curved(2, 500)[0]
    ours = Classifier(tol=1e-10, class_weight={"top": 2}, **settings).fit(X, y)
    theirs = SVC(tol=1e-9, class_weight={"top": 2}, break_ties=True, **settings).fit(X, y)
    assert_array_equal(ours.predict(later), theirs.predict(later))
    assert_array_equal(ours.predict(later), ours.classes_[ours.decision_function(later).argmax(1)])
    assert_allclose(ours.decision_function(later), theirs.decision_function(later), atol=1e-3)
    if settings["kernel"] == "rbf":  # whose dual has one optimum
        assert_array_equal(ours.support_, theirs.support_)
        assert_array_equal(ours.n_support_, theirs.n_support_)
        assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=2e-3)
    ours.save(tmp_path / "m")
    for copy in (load(tmp_path / "m"), pickle.loads(pickle.dumps(ours))):
        assert_allclose(copy.decision_function(scipy.sparse.csr_matrix(later)), ours.decision_function(later), atol=1e-9)


def test_rows_on_the_boundary_are_classified_as_their_scores_say():
    X, score, _ = curved(3, 400)
    model = Classifier(kernel="rbf").fit(X, score > 0)
    scores = model.decision_function(X)
    below, above = X[scores < 0][:100], X[scores > 0][:100]
    for _ in range(35):
        middle = (below + above) / 2
        is_above = (model.decision_function(middle) > 0)[:, None]
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    assert not model.predict(below).any()
    assert model.predict(above).all()


def test_a_frame_takes_a_kernel_and_has_no_weights():
    X, score, _ = curved(4, 400)
    frame = pd.DataFrame(X, columns=list("abcde"))
    model = TableClassifier(kernel="rbf", calibrate=True).fit(frame, score > 0)
    assert model.score(frame, score > 0) > 0.85
    assert_array_equal(model.predict(frame), model.predict_proba(frame)[:, 1] > 0.5)
    assert not any(hasattr(model, name) for name in ("coef_", "weights_"))
    with pytest.raises(ValueError, match="kernel"):
        model.explain(frame)
    assert not hasattr(model, "partial_fit")


def test_the_support_vectors_are_in_the_order_of_the_classes():
    X, score, _ = curved(5, 100)
    ours, theirs = Classifier(kernel="rbf", positive=False, tol=1e-10).fit(X, score > 0), SVC(tol=1e-9).fit(X, score > 0)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3)


@parametrize_with_checks([Classifier(kernel="rbf", tol=1e-12), Regressor(kernel="rbf", tol=1e-12)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
