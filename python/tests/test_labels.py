"""Several labels a row, and vectors as columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from descent_learn import Classifier, TableClassifier, TableRegressor, load


@pytest.fixture
def tagged(rows):
    X, score = rows
    return X, np.column_stack([score > 0, score > 2, X[:, 3] + X[:, 4] * X[:, 5] > 0]).astype(int)


def test_each_label_is_fitted_against_the_rest(tagged):
    X, Y = tagged
    ours, theirs = Classifier(C=1, tol=1e-10).fit(X, Y), OneVsRestClassifier(LogisticRegression(tol=1e-10)).fit(X, Y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)
    assert_allclose(ours.coef_.toarray(), [one.coef_[0] for one in theirs.estimators_], atol=1e-4)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_labels_come_back_in_the_form_that_they_were_given(tagged, tmp_path):
    X, Y = tagged
    names = np.array(["a", "b", "c"])
    want = Classifier(loss="squared-hinge").fit(X, Y).predict(X)
    assert (want == Y).mean() > 0.8
    assert_array_equal(Classifier(loss="squared-hinge").fit(X, scipy.sparse.csr_matrix(Y)).predict(X).toarray(), want)
    model = Classifier(loss="squared-hinge").fit(X, [names[row == 1].tolist() for row in Y])
    model.save(tmp_path / "m")
    for estimator in (model, load(tmp_path / "m")):
        assert estimator.predict(X) == [names[row == 1].tolist() for row in want]
        assert estimator.score(X, [names[row == 1].tolist() for row in Y]) == (want == Y).all(axis=1).mean()


def test_a_label_that_no_row_has_keeps_its_column(tagged, tmp_path):
    X, Y = tagged
    model = Classifier().fit(X, np.insert(Y, [1, 3], 0, axis=1))
    model.save(tmp_path / "m")
    for estimator in (model, load(tmp_path / "m")):
        assert_array_equal(estimator.predict(X), np.insert(Classifier().fit(X, Y).predict(X), [1, 3], 0, axis=1))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_has_lists_for_its_target(kind):
    frame = kind({"text": ["good hot tea", "bad red jam", "plain dry bun"] * 10, "tags": [["a", "b"], ["c"], []] * 10})
    assert TableClassifier(text=["text"]).fit(frame, "tags").predict(frame)[:3] == [["a", "b"], ["c"], []]


def test_vectors_are_alike_in_frames_and_in_parquet(rows, command, tmp_path):
    X, y = rows
    X = X.astype(np.float32)
    cells = [None, [], *X[2:].tolist()]
    frame = pd.DataFrame({"v": [None, X[1, :0], *X[2:]], "y": y})
    frames = [frame, pl.DataFrame({"v": cells, "y": y})]
    design = np.column_stack([X, np.ones(len(y))])
    want = np.r_[[y[:2].mean()] * 2, design[2:] @ np.linalg.lstsq(design[2:], y[2:])[0]]
    for trained_on in frames:
        model = TableRegressor(l2=0).fit(trained_on, "y")
        assert list(model.importances_.index) == ["v"]
        for scored in frames:
            assert_allclose(model.predict(scored), want, atol=1e-4)
    frame.to_parquet(tmp_path / "v.parquet")
    command("train", tmp_path / "v.parquet", "--l2", 0, "-o", tmp_path / "m", "--json")
    assert_allclose(load(tmp_path / "m").predict(frame), want, atol=1e-4)


def test_a_numpy_file_is_a_table_with_no_header(rows, command, tmp_path):
    X, y = rows
    for matrix in (np.column_stack([X, y]), np.asfortranarray(np.column_stack([X, y]), np.float32)):
        np.save(tmp_path / "x.npy", matrix)
        command("train", tmp_path / "x.npy", "--target", 7, "--l2", 0, "-o", tmp_path / "m", "--json")
        weights = command("export", tmp_path / "m", "--to", "json")["weights"][0]
        assert_allclose([weights[f"column{j + 1}"] for j in range(6)], np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y)[0][:6], atol=1e-5)
