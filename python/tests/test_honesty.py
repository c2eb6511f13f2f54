"""Python tells what the command tells, and shows no attribute that is not the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel

from descent_learn import Classifier, Regressor, TableClassifier, TableRegressor, load


def frame(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"age": random.uniform(18, 80, rows), "power": random.normal(size=rows), "years": random.uniform(0.1, 1, rows),
                      "shop": random.integers(1, 4, rows), "area": random.choice(["city", "town"], rows)})
    return X, random


def test_a_model_with_a_curve_has_no_coef():
    X, random = frame()
    model = TableRegressor(tune=True).fit(X, (X.age - 50) ** 2 / 100 + X.power + random.normal(size=len(X)))
    for name in ("coef_", "intercept_"):
        with pytest.raises(AttributeError, match="importances_ and effect"):
            getattr(model, name)
    assert "age" not in model.weights_.index
    assert "area=city" in model.weights_.index

    model.set_params(expand="none").fit(X, X.power.to_numpy())
    assert model.coef_[1] == pytest.approx(1, abs=0.01)


def test_select_from_model_keeps_a_lassos_nonzero_weights():
    X = np.random.default_rng(0).normal(size=(500, 5))
    selector = SelectFromModel(Regressor(l1=0.1, penalty="l1")).fit(X, 10 * X[:, 0] + 0.5 * X[:, 1])
    assert selector.get_support().tolist() == [True, True, False, False, False]


@pytest.mark.parametrize("model", [
    TableRegressor(loss="tweedie", power=1.2, exposure="years", ignore=["power"], decreasing=["age"], categorical=["shop"], l2=0.01),
    TableRegressor(loss="poisson", offset="years", cross=[("age", "area")], no_scale=True, missing=["-1"], l2=0.0, errors="classical"),
    TableRegressor(tune=True, folds=3, time="years", metric="mae", expand=["curves"], frequency="shop"),
    TableClassifier(class_weight={True: 3.0}, positive=False, threshold=0.4, l1=0.001, hash_bits=10),
    Regressor(increasing=["age"], nonnegative=True, l2=0.5, fit_intercept=False),
    Classifier(loss="hinge", calibrate=True, class_weight="balanced", decreasing=["power"], l2=0.1, tol=1e-3),
], ids=str)
def test_a_loaded_model_has_the_parameters_that_it_was_saved_with(model, tmp_path):
    X, random = frame(400)
    y = random.poisson(np.exp(1 - X.age / 50 + X.shop % 2))
    X = X if hasattr(model, "ignore") else X.drop(columns="area")
    model.fit(X, y > 1 if hasattr(model, "calibrate") else y).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert loaded.feature_names_in_.tolist() == [name for name in X if name != getattr(model, "frequency", None)]
    assert clone(loaded).fit(X, y > 1 if hasattr(model, "calibrate") else y).objective_ == model.objective_


def test_what_the_summary_tells_is_a_warning():
    X, random = frame()
    with pytest.warns(UserWarning, match='left out column "customer" as an identifier'):
        TableRegressor().fit(X.assign(customer=[f"c{k}" for k in range(len(X))]), X.power)
    with pytest.warns(UserWarning, match="overdispersed"):
        TableRegressor(loss="poisson", l2=0).fit(X, random.negative_binomial(1, 0.1, len(X)))
    with pytest.warns(UserWarning, match='"yes" and "Yes" were taken for one class'):
        TableClassifier().fit(X, random.choice(["Yes", "Yes", "yes", "no"], len(X)))
    left = random.random(len(X)) < 0.2
    with pytest.warns(UserWarning, match='"exit_reason" may leak'):
        TableClassifier().fit(X.assign(exit_reason=np.where(left, "price", None)), left)
    with pytest.warns(UserWarning, match='far outside the training data\'s range in column "age"'):
        TableRegressor().fit(X, X.power).predict(X.assign(age=1500))


@pytest.mark.parametrize("model", [Regressor(), TableRegressor()], ids=str)
def test_a_shuffled_index_is_paired_by_position_with_a_warning(model):
    X = frame(200)[0].drop(columns="area")
    y = (2 * X.age).sample(frac=1, random_state=0).rename("y")
    with pytest.warns(UserWarning, match="index of y"):
        shuffled = model.fit(X, y).predict(X)
    assert shuffled == pytest.approx(model.fit(X, y.to_numpy()).predict(X))


def test_f1_is_of_the_rarer_class_and_the_score_keeps_its_sign():
    X, random = frame(3000)
    y = np.where(X.power + random.normal(size=len(X)) / 2 > 2, "fraud", "legit")
    model = Classifier(tune=True, metric="f1").fit(X[["power"]], y)
    assert model.report_["measured_class"] == "fraud"
    assert model.classes_[1] == "legit" and model.coef_[0, 0] < 0
    named = clone(model).set_params(positive="fraud").fit(X[["power"]], y)
    assert named.threshold_ == pytest.approx(model.threshold_, abs=0.01)
    assert np.mean(named.predict(X[["power"]]) == model.predict(X[["power"]])) > 0.995


def test_errors_follow_groups_and_frequencies():
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(80), 12)
    X, y = (users % 2)[:, None], random.normal(size=80)[users]
    error = Regressor(l2=0).fit(X, y, groups=users).coef_table().standard_error.iloc[1]
    assert error == pytest.approx(2 * y.std() / np.sqrt(80), rel=0.05)

    whole = Regressor(l2=0).fit(X, y).coef_table()
    counted = Regressor(l2=0).fit(X[::12], y[::12], frequency=np.full(80, 12)).coef_table()
    assert counted.standard_error.tolist() == pytest.approx(whole.standard_error.tolist())


@pytest.mark.parametrize("model", [Regressor(tune=True), TableRegressor(tune=True)], ids=str)
def test_an_intervals_width_follows_the_row(model):
    X, random = frame(4000)
    X = X.assign(area=(X.area == "city") * 1.0)
    model.fit(X, X.power + (1 + 4 * X.area) * random.normal(size=len(X)))
    widths = np.diff(model.predict_interval(X), axis=1)[:, 0]
    assert [widths[X.area == kind].mean() for kind in (0, 1)] == pytest.approx([3.29, 5 * 3.29], rel=0.1)
