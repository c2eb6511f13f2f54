"""Fits to frames, against the command."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from descent_learn import TableClassifier, TableRegressor, load


@pytest.fixture
def orders():
    rng, n = np.random.default_rng(7), 400
    words = np.array(["good", "bad", "late", "cheap", "broken", "fine", "new", "old"])
    frame = pd.DataFrame({
        "region": pd.Categorical(rng.choice(["north", "south", None], n)),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
        "count": pd.array(np.where(rng.random(n) < 0.1, None, rng.integers(0, 30, n)), "Int64"),
        "gift": pd.array(rng.choice([True, False, None], n), "boolean"),
        "note, if any": [" ".join(rng.choice(words, 5)) for _ in range(n)],
    })
    return frame.assign(price=rng.normal(size=n) + frame["count"].fillna(3).astype(float) + frame["note, if any"].str.count("good"))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_frame_gives_the_commands_model(orders, library, command, tmp_path):
    orders.to_csv(tmp_path / "orders.csv", index=False)
    command("train", tmp_path / "orders.csv", "--target=price", "--cross=region,count", "--tol=1e-9", "-o", tmp_path / "model", "--json")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "model", tmp_path / "orders.csv", parse=str)))["prediction"]

    frame = library(orders)
    model = TableRegressor(cross=[("region", "count")], tol=1e-9).fit(frame, frame["price"])
    assert_allclose(model.predict(frame), printed, atol=1e-4)
    assert_allclose(load(tmp_path / "model").predict(frame), printed, atol=1e-4)
    assert list(model.feature_names_in_) == list(orders.columns[:-1])
    assert model.columns_["price"] == "the target"
    assert model.weights_.loc["note, if any:good", "weight"] > 0


def test_a_saved_model_serves_the_command(penguins_file, command, tmp_path):
    penguins = pd.read_csv(penguins_file)
    model = TableClassifier(ignore=["year"]).fit(penguins, "species", sample_weight=np.arange(len(penguins)) % 3)
    model.save(tmp_path / "model")
    assert command("eval", tmp_path / "model", penguins_file, "--json")["accuracy"] == model.score(penguins, penguins["species"])
    assert list(model.weights_.columns) == ["Adelie", "Chinstrap", "Gentoo"]


@pytest.mark.parametrize("labels", [[True, False], [10, 9], [1.0, 0.0], ["10", "9"], ["NA", "EU"], ["b.", "A"]])
def test_labels_come_back_as_they_went_in(labels):
    frame, y = pd.DataFrame({"x": np.arange(40)}), np.repeat(labels, 20)
    predicted = TableClassifier(C=100).fit(frame, y).predict(frame)
    assert predicted.dtype == y.dtype
    assert_array_equal(predicted, y)


def test_a_class_is_never_dropped_as_missing():
    frame, y = pd.DataFrame({"x": np.arange(30)}), np.repeat(["null", "half", "full"], 10)
    with pytest.raises(ValueError, match="10 rows"):
        TableClassifier().fit(frame, y)
    assert list(TableClassifier(missing=[]).fit(frame, y).classes_) == ["full", "half", "null"]


def test_every_row_gets_a_prediction_even_if_it_is_empty():
    model = TableRegressor(l2=0).fit(pd.DataFrame({"x": [1, 2, 3, 6], "c": list("abab")}), [2, 4, 6, 12])
    later = pd.DataFrame({"c": [None, "c", "a", None], "x": [None, None, 5, None]})
    with pytest.warns(UserWarning, match="never saw"):
        assert model.predict(later)[2] == pytest.approx(10)
    with pytest.raises(ValueError, match="needs: x"):
        model.predict(later[["c"]])


def test_categoricals_of_numbers_or_intervals_are_categories():
    x = np.arange(60) % 3
    y = np.array([0.0, 5, 1])[x]
    for column in (pd.Categorical(x), pd.cut(x, 3)):
        frame = pd.DataFrame({"other": np.arange(60) % 7, 1: column})
        assert_allclose(TableRegressor(l2=1e-9).fit(frame, y).predict(frame), y, atol=1e-3)


def test_cross_validation_and_tuning_by_groups(penguins_file):
    penguins = pd.read_csv(penguins_file)
    X, y = penguins.drop(columns="species"), penguins["species"]
    assert cross_val_score(TableClassifier(), X, y).mean() > 0.95
    assert TableClassifier(tune=True, folds=3).fit(X, y, groups=X["year"]).report_["tuning"]["folds"] == 3


def test_bad_input(orders):
    with pytest.raises(TypeError, match="Regressor"):
        TableRegressor().fit(np.eye(3), [1, 2, 3])
    with pytest.raises(ValueError, match="NaN"):
        TableRegressor().fit(orders, "count")
    with pytest.raises(ValueError, match="inconsistent numbers"):
        TableRegressor().fit(orders, [1, 2])
    with pytest.raises(ValueError, match="nowhere"):
        TableRegressor(text=["nowhere"]).fit(orders, "price")


def test_tuning_finds_a_curve_and_a_pair():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-1, 1, (2000, 3)), columns=["a", "b", "c"])
    y = 3 * frame.a**2 + 2 * frame.b * frame.c + random.normal(0, 0.2, len(frame))
    model = TableRegressor(tune=True).fit(frame, y)
    assert list(model.importances_.index[:2]) == ["a", "b*c"]
    curve = model.effect("a")
    assert_allclose(curve["effect"], 3 * curve.index**2 - 1, atol=0.2)
    assert model.effect("b*c").index.names == ["b", "c"]
    assert model.weights_.empty
    assert model.score(frame, y) > 0.95
    assert TableRegressor(tune=True, expand="none").fit(frame, y).score(frame, y) < 0.1


@pytest.mark.parametrize("labels", [(0, 1), (2, 10), ("no", "yes")])
def test_a_threshold_is_for_the_second_class(labels, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=2000)})
    y = np.array(labels)[(frame.x + random.normal(size=2000) > 2).astype(int)]
    for model in TableClassifier(threshold=0.1).fit(frame, y), TableClassifier(tune=True, metric="f1").fit(frame, y):
        assert model.threshold_ < 0.4
        model.save(tmp_path / "model")
        for each in model, load(tmp_path / "model"):
            assert_array_equal(each.predict(frame) == labels[1], each.predict_proba(frame)[:, 1] > model.threshold_)
