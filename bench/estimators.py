"""Races the Python package against scikit-learn, on matrices in memory.

Each side is measured in a process of its own, which runs this file.
"""

import json
import re
import resource
import statistics
import sys
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

import peers
import race
import workloads
from descent_learn import Classifier

TARGETS = {"imdb-logistic": 2, "shirts-hinge": 3, "clicks-logistic": 4}
SMALL_FIT_SECONDS = 0.02


def peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / 1024


def ours(task: peers.Task) -> dict[str, Any]:
    x, y = workloads.load(task["data"])
    model = Classifier(loss=task["loss"], l2=task["l2"], fit_intercept=False)

    def attempt() -> peers.Run:
        start = time.perf_counter()
        model.fit(x, y)
        return peers.Run(seconds=time.perf_counter() - start)

    seconds = peers.fastest(attempt).seconds
    # The child maps the whole file that the matrix goes over in, so its peak includes that.
    megabytes = peak_megabytes(resource.RUSAGE_SELF) + childs_megabytes(model, x, y)
    return {"seconds": seconds, "megabytes": megabytes, "report": model.report_, "objective": peers.objective(task, model.coef_.T)}


def childs_megabytes(model: Classifier, x: csr_matrix, y: np.ndarray) -> float:
    """Watches one more fit. The system's own account of a child starts from its parent's size, so it is of no use."""
    peak = 0.0
    with ThreadPoolExecutor() as pool:
        fit = pool.submit(model.fit, x, y)
        while not fit.done():
            for children in Path("/proc/self/task").glob("*/children"):
                with suppress(OSError):  # it has just ended
                    for child in children.read_text().split():
                        found = re.search(r"Name:\s+descent\n.*VmHWM:\s+(\d+)", Path(f"/proc/{child}/status").read_text(), re.DOTALL)
                        peak = max(peak, int(found[1]) / 1024 if found else 0)
            time.sleep(0.001)
    assert peak > 0, "the child was never seen"
    return peak


def theirs(task: peers.Task) -> dict[str, Any]:
    seconds = peers.fastest(lambda: peers.sklearn(task, **task["sklearn"])).seconds
    return {"seconds": seconds, "megabytes": peak_megabytes(resource.RUSAGE_SELF)}


def measure(side: str, name: str) -> dict[str, Any]:
    return json.loads(peers.process([sys.executable, "-B", __file__, side, name])[0])


def contest(name: str) -> race.Contest:
    def checks(_binary: str, with_peers: bool) -> Iterator[race.Check]:
        run = race.Ours(**measure("ours", name))
        yield from race.certificate(run, race.TASKS[name]["optimum"])
        if not with_peers:
            yield True, f"fit {run.seconds:.3f} s, {run.megabytes:.0f} MB"
            return
        peer = peers.Run(**measure("theirs", name))
        yield race.speed("fit", run.seconds, "scikit-learn", peer.seconds, TARGETS[name])
        yield run.megabytes < peer.megabytes, f"memory {run.megabytes:.0f} MB, scikit-learn {peer.megabytes:.0f} MB"

    return checks


def small(_binary: str, _with_peers: bool) -> Iterator[race.Check]:
    x = np.random.default_rng(0).normal(size=(200, 10))
    seconds = statistics.median(timeit.repeat(lambda: Classifier().fit(x, x[:, 0] > x[:, 1]), number=1, repeat=101))
    yield seconds < SMALL_FIT_SECONDS, f"a fit of 200 rows takes {1000 * seconds:.1f} ms (under {1000 * SMALL_FIT_SECONDS:.0f})"


if __name__ == "__main__":
    print(json.dumps({"ours": ours, "theirs": theirs}[sys.argv[1]](race.TASKS[sys.argv[2]])))
