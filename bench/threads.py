"""What a second core gains, and what it costs to have more threads than free cores."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

import race
import workloads
from race import Check, Contest

CORES = 2
MANY_THREADS = 16
LEAST_GAIN = 1.4  # of two threads over one
MOST_SLOWDOWN = 1.5  # against one thread in the same conditions


@contextlib.contextmanager
def confined(cores: list[int]) -> Iterator[None]:
    """Keeps this process, and those that it starts, on some cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextlib.contextmanager
def busy_core(core: int) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            os.sched_setaffinity(spinner.pid, [core])
            yield
        finally:
            spinner.kill()


def slowdown(conditions: str, threads: int, seconds: float, alone: float) -> Check:
    return (seconds <= MOST_SLOWDOWN * alone,
            f"{conditions}: {threads} threads {seconds:.3f} s, one {alone:.3f} s: {seconds / alone:.2f} times (at most {MOST_SLOWDOWN})")


def contest(name: str) -> Contest:
    """The contest for one of race.TASKS, on two cores however many the machine has."""
    task = race.TASKS[name]

    def checks(binary: str, _with_peers: bool) -> Iterator[Check]:
        def fit_seconds(threads: int) -> float:
            return race.fit_seconds(race.timed(binary, "train", workloads.path(task["data"]), "--loss", task["loss"],
                                               "--l2", repr(task["l2"]), "--no-intercept", "--threads", str(threads)))

        cores = sorted(os.sched_getaffinity(0))[:CORES]
        if len(cores) < CORES:
            yield False, f"this needs {CORES} cores"
            return
        with confined(cores):
            idle = {threads: fit_seconds(threads) for threads in (1, CORES, MANY_THREADS)}
            with busy_core(cores[0]), busy_core(cores[1]):
                busy = {threads: fit_seconds(threads) for threads in idle}

        yield race.speed("two threads", idle[CORES], "one", idle[1], LEAST_GAIN)
        yield slowdown("on two idle cores", MANY_THREADS, idle[MANY_THREADS], idle[1])
        for threads in (CORES, MANY_THREADS):
            yield slowdown("on two busy cores", threads, busy[threads], busy[1])

    return checks
