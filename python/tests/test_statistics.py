"""Offsets, signs, standard errors and intervals."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import sklearn
from numpy.testing import assert_allclose
from sklearn.linear_model import TweedieRegressor
from sklearn.model_selection import GridSearchCV

from descent_learn import Classifier, Regressor, TableRegressor


@pytest.fixture
def policies(penguins_file):
    return pd.read_csv(penguins_file.with_name("policies.csv"))


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(60, 8), (20000, 50), (400, 300)])
def test_non_negative_least_squares_is_scipys(shape, intercept):
    rng = np.random.default_rng(shape)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    y = X @ rng.normal(size=shape[1]) + 3 + rng.normal(size=shape[0])
    model = Regressor(l2=0, nonnegative=True, fit_intercept=intercept).fit(X, y)
    expected, _ = scipy.optimize.nnls(X - intercept * X.mean(axis=0), y - intercept * y.mean())
    assert model.converged_
    assert_allclose(model.coef_, expected, atol=1e-4)
    assert ((model.coef_ == 0) == (expected == 0)).all()


@pytest.mark.parametrize(("loss", "power"), [("gamma", 2), ("tweedie", 1.2), ("tweedie", 1.8)])
def test_a_penalised_fit_is_scikit_learns(rows, loss, power):
    X, score = rows
    y = np.exp(score / 2) * (score > -1 if loss == "tweedie" else 1)
    ours = Regressor(loss=loss, power=power if loss == "tweedie" else None, l2=0.1).fit(X, y)
    theirs = TweedieRegressor(power=power, alpha=0.1, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-5)


def test_a_count_over_an_exposure_is_a_weighted_rate(policies):
    X, years = policies[["age", "power"]], policies["years"]
    rates = Regressor(loss="poisson", l2=0).fit(X, policies["claims"] / years, sample_weight=years)
    counts = Regressor(loss="poisson", l2=0).fit(X, policies["claims"], exposure=years)
    table = TableRegressor(loss="poisson", l2=0, exposure="years").fit(policies[[*X, "years"]], policies["claims"])
    for predictions in (counts.predict(X, exposure=years), counts.predict(X, offset=np.log(years)), table.predict(policies)):
        assert_allclose(predictions, years * rates.predict(X), rtol=1e-5)
    for model in (counts, table):
        pd.testing.assert_frame_equal(model.coef_table(), rates.coef_table(), rtol=1e-4)
    with pytest.raises(ValueError, match="give an offset or an exposure"):
        counts.predict(X)
    with pytest.raises(ValueError, match="lacks 1 column"):
        table.predict(X)
    with pytest.raises(ValueError, match="row 0"):
        counts.fit(X, policies["claims"], exposure=years * 0)


def test_a_search_can_route_the_exposure(policies):
    X, y, years = policies[["age", "power"]], policies["claims"], policies["years"].where(policies.index != 1, 0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = Regressor(loss="poisson").set_fit_request(exposure=True).set_score_request(exposure=True)
        search = GridSearchCV(model, {"l2": [1e6, 1e-4]}, cv=2, error_score="raise")
        with pytest.warns(UserWarning, match="left out 1 of the rows"):
            search.fit(X, y, exposure=years)
    assert search.best_params_ == {"l2": 1e-4}
    assert_allclose(search.best_estimator_.predict(X, exposure=years), years * search.best_estimator_.predict(X, exposure=1))


def test_signs_and_errors_are_of_the_second_class(rows):
    X, score = rows
    y = np.where(score > 0, 10, 9)
    for labels in (y, np.where(score > 0, "9", "10")):  # the command sorts one pair or the other its own way
        model = Classifier(increasing=[1], decreasing=[2]).fit(X, labels)
        assert model.coef_[0, 0] > 1
        assert model.coef_[0, 1] == model.coef_[0, 2] == 0
        free = Classifier(l2=0).fit(X, labels)
        assert_allclose(free.coef_table().loc[range(6), "weight"], free.coef_[0], atol=1e-9)
    with pytest.raises(ValueError, match="a penalty biases"):
        model.coef_table()
    with pytest.raises(ValueError, match="no column 6"):
        Classifier(increasing=[6]).fit(X, y)


def test_an_interval_holds_most_targets(rows):
    X, y = rows
    lower, upper = Regressor(tune=True).fit(X, y).predict_interval(X, 0.8).T
    assert 0.77 < np.mean((lower <= y) & (y <= upper)) < 0.86
    with pytest.raises(ValueError, match="held-out residuals"):
        Regressor().fit(X, y).predict_interval(X)
