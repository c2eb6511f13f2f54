"""A cell keeps its type in every format and frame that has types."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from descent_learn import TableRegressor, load


def random_table(seed):
    """Has a column of each type, with some cells missing, and a target that depends on them all."""
    rng = np.random.default_rng(seed)
    n, words = int(rng.integers(60, 300)), np.array(["red", "green", "blue", "old", "new", "fast", "slow", "big", "car", "bike", "boat"])
    unit = rng.choice(["s", "ms", "us", "ns"])
    frame = pd.DataFrame({
        "float": (rng.normal(size=n) * 10.0 ** rng.integers(0, 4)).round(rng.integers(1, 5)),
        "whole": pd.array(rng.integers(-50, 10 ** rng.integers(2, 9), n), "Int64"),
        "truth": pd.array(rng.random(n) < 0.4, "boolean"),
        "instant": pd.to_datetime(rng.integers(1.5e9, 1.7e9, n), unit="s").as_unit(unit),
        "date": pd.to_datetime(rng.integers(-30_000, 20_000, n), unit="D").date,
        "duration": pd.to_timedelta(rng.integers(0, 300_000, n), unit="s").as_unit(unit),
        "category": rng.choice(["north", "south, east", 'the "west"', "Nørd"], n),
        "text": [" ".join(rng.choice(words, 6)) for _ in range(n)],
    })
    signals = frame["float"], frame["whole"], frame["truth"], frame["instant"], frame["date"], frame["duration"], frame["category"]
    y = sum(signal.rank(pct=True).to_numpy(float) for signal in signals) + frame["text"].str.count("red") + rng.normal(size=n) / 10
    for name in rng.choice(frame.columns, 4, replace=False):
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame.assign(y=y.round(6))


def write_workbook(frame, path):
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        frame.to_excel(writer, index=False)
        for cell in writer.sheets["Sheet1"]["F"]:  # pandas gives a duration the format of a plain number
            cell.number_format = "[h]:mm:ss"


def write_lines(frame, path):
    frame.assign(duration=frame["duration"].astype("string")).to_json(path, orient="records", lines=True, date_format="iso")


WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "t.jsonl": write_lines,
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "t.xlsx": write_workbook,
}


@pytest.mark.parametrize("seed", range(4))
def test_every_form_gives_one_model_which_scores_them_all(seed, command, tmp_path):
    table = random_table(seed)
    frames, files, models = [table, pl.from_pandas(table)], [tmp_path / name for name in WRITERS], []
    for path in files:
        WRITERS[path.name](table, path)
        models.append(tmp_path / f"{path.name}.model")
        command("train", path, "--tol", "1e-12", "-o", models[-1], "--json")
    for k, frame in enumerate(frames):
        models.append(tmp_path / f"frame{k}.model")
        TableRegressor(tol=1e-12).fit(frame, "y").save(models[-1])

    expected = load(models[0]).predict(table)
    assert np.corrcoef(expected, table["y"])[0, 1] > 0.9
    for model in models:
        for path in files:
            lines = command("predict", model, path, "--json", parse=str.splitlines)
            assert_allclose([json.loads(line)["prediction"] for line in lines], expected, atol=1e-4, err_msg=f"{model.name} on {path.name}")
        for frame in frames:
            assert_allclose(load(model).predict(frame), expected, atol=1e-4, err_msg=model.name)


def test_a_duration_is_the_same_in_any_unit():
    waits = pd.DataFrame({"wait": pd.to_timedelta(np.arange(50), unit="min")})
    model = TableRegressor(l2=0).fit(waits.astype("timedelta64[us]"), np.arange(50) + 0.5)
    assert_allclose(model.predict(waits.astype("timedelta64[s]")), np.arange(50) + 0.5, atol=1e-4)


@pytest.mark.parametrize("zone", ["America/New_York", "+05:30"])
def test_a_calendar_has_the_hour_of_the_columns_own_zone(zone):
    times = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=3000, freq="3h7min", tz=zone)})
    y = 0.5 + 10 * (times["at"].dt.hour == 9)
    model = TableRegressor(expand="calendar", l2=1e-9).fit(times, y.rename("y"))
    assert_allclose(model.predict(times), y, atol=0.05)
    assert_allclose(model.predict(times.map(pd.Timestamp.isoformat)), y, atol=0.05)
