"""From a user's own table to a model: against pandas with a scikit-learn pipeline, and with a search."""

import json
import lzma
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import peers
import race
import workloads
from race import Check

NEARLY_BEST = 1.02  # of the best test loss: the folds are other rows, and may favour the next penalty


def contest(binary: str, with_peers: bool, kind: str, content: bytes, target: str) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as tmp:
        file = Path(tmp) / "table"
        file.write_bytes(content)
        ours = race.timed(binary, "train", file, "--target", target)
        yield ours.report["converged"], f"certified in {ours.seconds:.2f} s and {ours.megabytes:.0f} MB"
        if with_peers:
            theirs = peers.timed([sys.executable, Path(__file__).with_name("pipeline.py"), kind, file, f"{tmp}/model"])
            yield race.speed("file to model", ours.seconds, "the pipeline", theirs.seconds, 5)
            yield ours.megabytes < theirs.megabytes, f"the pipeline takes {theirs.megabytes:.0f} MB"


def adult(binary: str, with_peers: bool) -> Iterator[Check]:
    return contest(binary, with_peers, "adult", 50 * (workloads.DATA / "tables/adult.data").read_bytes(), "15")


def imdb(binary: str, with_peers: bool) -> Iterator[Check]:
    text = lzma.decompress((workloads.DATA / "text/imdb.train.tsv.xz").read_bytes())
    return contest(binary, with_peers, "imdb", text, "sentiment")


def json_lines(binary: str, with_peers: bool) -> Iterator[Check]:
    """Only the reading is timed. Ours also finds each column's kind, and makes the features."""
    table = pd.read_csv(workloads.DATA / "tables/bank-full.csv", sep=";")
    with tempfile.TemporaryDirectory() as tmp:
        file = Path(tmp) / "table.jsonl"
        file.write_text(20 * table.to_json(orient="records", lines=True))
        report = race.timed(binary, "train", file, "--target", "y").report
        ours = report["seconds"]["read"]
        yield report["rows"] == 20 * len(table), f"read {report['rows']:,} rows in {ours:.2f} s"
        if with_peers:
            theirs = min(timeit.repeat(lambda: pd.read_json(file, lines=True), number=1, repeat=3))
            yield race.speed("reading", ours, "pandas", theirs, 3)


def search(binary: str, training: Path, test: Path, target: str, most_seconds: float) -> Iterator[Check]:
    """`tune` ends soon, and on other rows its penalty does about as well as those a step to either side."""
    def test_loss(l2: float) -> float:
        with tempfile.TemporaryDirectory() as tmp:
            peers.process([binary, "train", training, "--target", target, "--l2", repr(l2), "-o", f"{tmp}/model"])
            return float(json.loads(peers.process([binary, "eval", f"{tmp}/model", test, "--json"])[0])["log_loss"])

    once, tuned = (race.timed(binary, command, training, "--target", target, "--expand", "none") for command in ("train", "tune"))
    yield (tuned.seconds <= most_seconds,
           f"{tuned.seconds:.2f} s (at most {most_seconds}), as long as {tuned.seconds / once.seconds:.1f} runs of train")
    tuning = tuned.report["tuning"]
    l2 = tuning["curve"][tuning["best"]]["lambda"]
    chosen, stronger, weaker = (test_loss(l2 * 10**power) for power in (0, 0.5, -0.5))
    yield (chosen <= NEARLY_BEST * min(stronger, weaker),
           f"test log loss {chosen:.4f} at {l2:.2g}, {stronger:.4f} a step stronger and {weaker:.4f} a step weaker")


def banking(binary: str, _with_peers: bool) -> Iterator[Check]:
    """Short questions in 77 classes."""
    training, test = (workloads.DATA / f"text/banking77.{part}.csv.xz" for part in ("train", "test"))
    return search(binary, training, test, "category", most_seconds=8)
