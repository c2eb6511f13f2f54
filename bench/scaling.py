"""How descent's own costs grow."""

import itertools
import tempfile
from collections.abc import Iterator

import race
import samples
import workloads
from race import Check, Ours


def seconds_a_pass(run: Ours) -> float:
    return float(race.fit_seconds(run) / run.report["passes"])


def batches(binary: str, _with_peers: bool) -> Iterator[Check]:
    one, many = (race.timed(binary, "train", workloads.path("fashion"), "--solver", "sgd", "--epochs", "10", "--batch", size)
                 for size in ("1", "1024"))
    slow, fast = (run.report["rows"] / seconds_a_pass(run) for run in (one, many))
    yield fast >= 2 * slow, f"{slow:,.0f} rows/s singly, {fast:,.0f} in batches of 1024: {fast / slow:.1f}x (at least 2x)"


def rows(binary: str, _with_peers: bool) -> Iterator[Check]:
    with tempfile.NamedTemporaryFile("w") as tenth, open(workloads.path("clicks")) as whole:
        tenth.writelines(itertools.islice(whole, 200_000))
        tenth.flush()
        small, large = (race.timed(binary, "train", file, "--l2", "1e-5") for file in (tenth.name, whole.name))
    time, memory = seconds_a_pass(large) / seconds_a_pass(small), large.megabytes / small.megabytes
    yield max(time, memory) <= 13, f"ten times the rows: {time:.1f} times the time a pass, {memory:.1f} times the memory"


def labels(binary: str, _: bool) -> Iterator[race.Check]:
    """Ten times the labels, on as many rows, take at most ten times as long."""
    runs = []
    for count in (300, 3000):
        frame, y = samples.texts(30_000, count, 3)
        with tempfile.NamedTemporaryFile() as file:
            frame.assign(y=y).to_parquet(file.name)
            runs.append(race.timed(binary, "train", file.name))
    few, many = runs
    yield many.seconds <= 10 * few.seconds, f"300 labels take {few.seconds:.2f} s, and {len(many.report['classes'])} take {many.seconds:.2f} s"
