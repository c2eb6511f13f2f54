"""Data that does not fit in memory, and streams."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
import race
import scaling
import workloads
from race import Check, Contest, Ours


def capped(name: str, mebibytes: int, slowdown: float) -> Contest:
    def contest(binary: str, _with_peers: bool) -> Iterator[Check]:
        task = race.TASKS[name]
        free, run = (race.train(binary, task, "--no-intercept", *cap) for cap in ([], ["--memory", f"{mebibytes}MiB"]))
        yield from race.certificate(run, task["optimum"])
        yield run.megabytes <= mebibytes, f"peak memory {run.megabytes:.0f} MiB, against {free.megabytes:.0f} with no cap"
        ratio = run.seconds / free.seconds
        yield ratio <= slowdown, f"{run.seconds:.2f} s, against {free.seconds:.2f}: {ratio:.1f} times (at most {slowdown})"

    return contest


def tenfold(binary: str, _with_peers: bool) -> Iterator[Check]:
    """Ten copies of clicks, through a pipe, have the optimum of one."""
    clicks, flags = workloads.path("clicks"), ["--l2", "1e-5", "--no-intercept"]
    once = race.timed(binary, "train", clicks, *flags, "--memory", "256MiB")
    with tempfile.TemporaryDirectory() as tmp, subprocess.Popen(["cat", *[clicks] * 10], stdout=subprocess.PIPE) as cat:
        out, seconds, megabytes = peers.process(
            [binary, "train", "-", *flags, "--memory", "1GiB", "-o", f"{tmp}/model", "--json"], cat.stdout)
    run = Ours(seconds=seconds, megabytes=megabytes, report=json.loads(out))
    run.objective = run.report["objective"]
    yield from race.certificate(run, race.TASKS["clicks-logistic"]["optimum"])
    yield megabytes <= 1024, f"{run.report['rows']:,} rows in {seconds:.1f} s and {megabytes:.0f} MiB"
    ratio = scaling.seconds_a_pass(run) / scaling.seconds_a_pass(once)
    yield ratio <= 13, f"a pass takes {ratio:.1f} times as long as on one copy"


def stream(binary: str, with_peers: bool) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as tmp:
        for value in (b":1", b""):  # as converted from LIBSVM, and as VW reads it fastest
            file = Path(tmp) / "clicks.vw"
            with open(workloads.path("clicks"), "rb") as rows, open(file, "wb") as out:
                out.writelines(row.replace(b" ", b" |f ", 1).replace(b":1", value) for row in rows)
            ours = race.timed(binary, "train", file, "--stream", "--loss", "logistic")
            loss, goal = ours.report["progressive_loss"], 0.491
            if with_peers:
                vw = [sys.executable, "-m", "vowpalwabbit", "-d", str(file), "--loss_function", "logistic", "-b", "20", "-f", f"{tmp}/vw"]
                found = re.search(r"average loss = (\S+)", subprocess.run(vw, capture_output=True, text=True, check=True).stderr)
                assert found
                goal = float(found[1])
                yield race.speed(f"features as 7{value.decode()}:", ours.seconds, "Vowpal Wabbit", peers.timed(vw).seconds, 3)
            yield loss <= goal, f"progressive loss {loss:.4f} (at most {goal:.4f}) in {ours.megabytes:.0f} MB"
