"""One table, in every form that pandas and PyArrow write, gives the command the same predictions."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pytest
from numpy.testing import assert_allclose

WRITERS = {
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "bars.txt": lambda frame, path: frame.to_csv(path, sep="|", index=False),
    "index.csv": lambda frame, path: frame.to_csv(path),
    "row-names.csv": lambda frame, path: frame.to_csv(path, index_label=False),
    "table.tsv.xz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "aligned.txt": lambda frame, path: frame.to_string(path, index=False),
    "table.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "table.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "table.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "index.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "table.parquet": lambda frame, path: frame.set_axis(3 * frame.index.to_numpy() + frame.index % 2).to_parquet(path),
    "pandas-folder": lambda frame, path: frame.to_parquet(path, partition_cols=["region", "gift"]),
    "arrow.csv": lambda frame, path: pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path),
    "arrow-folder": lambda frame, path: pyarrow.dataset.write_dataset(
        pa.Table.from_pandas(frame), path, format="csv", partitioning=["region"], partitioning_flavor="hive"),
}


@pytest.fixture
def orders():
    rng, n = np.random.default_rng(3), 200
    frame = pd.DataFrame({
        "region": rng.choice(["north", "south/east", "wést"], n),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
        "size": np.where(rng.random(n) < 0.1, np.nan, rng.normal(5, 2, n).round(2)),
        "count": rng.integers(0, 30, n),
        "gift": rng.random(n) < 0.3,
    })
    return frame.assign(price=(rng.normal(size=n) + frame["count"] + 5 * frame["gift"] + 3 * (frame["region"] == "north")).round(4))


@pytest.mark.parametrize("name", WRITERS)
def test_a_form_gives_the_same_predictions(orders, name, command, tmp_path):
    plain, other, model = tmp_path / "plain.csv", tmp_path / name, tmp_path / "model"
    orders.to_csv(plain, index=False)
    WRITERS[name](orders, other)

    def predictions(training, later):
        command("train", training, "--target", "price", "-o", model, "--json")
        rows = command("predict", model, later, "--json", parse=str.splitlines)
        return sorted(json.loads(row)["prediction"] for row in rows)  # a folder has its rows in another order

    expected = predictions(plain, plain)
    assert_allclose(predictions(other, plain), expected, atol=1e-5)
    assert_allclose(predictions(plain, other), expected, atol=1e-5)
