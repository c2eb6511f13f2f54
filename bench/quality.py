"""Held-out quality of `descent tune`, between the plain linear model and gradient boosting."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score

import peers
import race
from race import Check
from workloads import DATA

SHARE_OF_THE_WAY, NOISE = 0.8, 0.005  # from the linear model to boosting; of one split
FOLDS, MOST_SLOWDOWN = 5, 5


class Split(NamedTuple):
    training: pd.DataFrame
    test: pd.DataFrame
    target: str


def held_out_at_random(file: str, target: str, **reading: object) -> Split:
    table = pd.read_csv(DATA / "tables" / file, **reading).rename(columns=lambda name: f"c{name}" if isinstance(name, int) else name)
    test = table.sample(frac=0.3, random_state=0)
    return Split(table.drop(test.index), test, target)


def last_months_of_bikes() -> Split:
    table = pd.read_csv(DATA / "tables/bike-hour.csv.xz").dropna()
    when = pd.to_datetime(table["dteday"]) + pd.to_timedelta(table["hr"], unit="h")
    table = table[["holiday", "workingday", "weathersit", "temp", "atemp", "hum", "windspeed", "cnt"]].assign(time=when)
    is_late = when >= "2012-08-01"
    return Split(table[~is_late], table[is_late], "cnt")


TABLES: dict[str, Callable[[], Split]] = {
    "california": lambda: held_out_at_random("california-housing.csv", "median_house_value"),
    "diamonds": lambda: held_out_at_random("diamonds.csv", "price"),
    "bikes": last_months_of_bikes,
    "adult": lambda: held_out_at_random("adult.data", "c14", header=None),
    "bank": lambda: held_out_at_random("bank-full.csv", "y", sep=";"),
    "telco": lambda: held_out_at_random("telco-churn.csv", "Churn", index_col=0, na_values=" "),
}


def measure(binary: str, command: str, split: Split) -> tuple[dict[str, float], float]:
    """Returns the metrics on the test rows, and the seconds from file to model."""
    with tempfile.TemporaryDirectory() as folder:
        training, test, model = (f"{folder}/{name}" for name in ("training.csv", "test.csv", "model"))
        split.training.to_csv(training, index=False)
        split.test.to_csv(test, index=False)
        seconds = peers.process([binary, command, training, "--target", split.target, "-o", model])[1]
        return json.loads(peers.process([binary, "eval", model, test, "--json"])[0]), seconds


def boost(split: Split, metric: str) -> tuple[float, float]:
    """Returns boosting's metric, and the seconds of one fit. Dates are taken apart for it."""
    x = pd.concat([split.training, split.test], ignore_index=True)
    y, is_training = x.pop(split.target), x.index < len(split.training)
    for name in x.select_dtypes("datetime"):
        parts = x.pop(name).dt
        x = x.assign(day=365 * parts.year + parts.dayofyear, hour=parts.hour, weekday=parts.weekday, month=parts.month)
    x = x.astype({name: "category" for name in x.select_dtypes(exclude="number")})
    booster = HistGradientBoostingClassifier if metric == "auc" else HistGradientBoostingRegressor
    model = booster(learning_rate=0.06, max_iter=400, early_stopping=True, random_state=0)
    start = time.perf_counter()
    model.fit(x[is_training], y[is_training])
    seconds = time.perf_counter() - start
    if metric == "auc":
        return roc_auc_score(y[~is_training], model.predict_proba(x[~is_training])[:, 1]), seconds
    return r2_score(y[~is_training], model.predict(x[~is_training])), seconds


def contest(name: str) -> race.Contest:
    def run(binary: str, with_peers: bool) -> Iterator[Check]:
        split = TABLES[name]()
        plain, (tuned, seconds) = measure(binary, "train", split)[0], measure(binary, "tune", split)
        metric = "auc" if "auc" in plain else "r2"
        yield tuned[metric] >= plain[metric] - NOISE, f"{metric}: train {plain[metric]:.3f}, tune {tuned[metric]:.3f} in {seconds:.1f} s"
        if with_peers:
            boosted, one_fit = boost(split, metric)
            floor = plain[metric] + SHARE_OF_THE_WAY * max(0, boosted - plain[metric]) - NOISE
            yield tuned[metric] >= floor, f"boosting {boosted:.3f}, so at least {floor:.3f}"
            yield seconds <= MOST_SLOWDOWN * FOLDS * one_fit, f"{FOLDS} fits of boosting take {FOLDS * one_fit:.1f} s"

    return run


def intents(binary: str, _with_peers: bool) -> Iterator[Check]:
    """Short questions in 77 classes, where characters help."""
    training, test = (pd.read_csv(DATA / f"text/banking77.{part}.csv.xz") for part in ("train", "test"))
    tuned, seconds = measure(binary, "tune", Split(training, test, "category"))
    yield tuned["accuracy"] >= 0.9, f"accuracy {tuned['accuracy']:.3f} (at least 0.9) in {seconds:.1f} s"
