"""descent spark against pyspark.ml, on the same two executors."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
import race
import workloads
from race import Check

SPARK = ["--master", "local-cluster[2,1,4096]", "--executor-memory", "4g", "--driver-memory", "4g", "--conf", "spark.ui.enabled=false"]
ITERATIONS = 44  # the fewest with which pyspark.ml comes within the tolerance


def clicks(binary: str, with_peers: bool) -> Iterator[Check]:
    task, file = race.TASKS["clicks-logistic"], workloads.path("clicks")
    submit = shutil.which("spark-submit") or Path(sys.executable).with_name("spark-submit")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PATH=f"{Path(submit).parent}{os.pathsep}{os.environ['PATH']}")
    goal = task["optimum_with_intercept"] * (1 + race.TOLERANCE)
    with tempfile.TemporaryDirectory() as tmp:
        out, seconds, _ = peers.process([binary, "spark", file, "--l2", repr(task["l2"]), "-o", f"{tmp}/ours", "--json", "--", *SPARK])
        ours = json.loads(out)
        yield ours["converged"] and ours["objective"] <= goal, f"certified in {ours['passes']:.0f} rounds and {seconds:.0f} s"
        if with_peers:
            script, width = Path(__file__).with_name("mllib.py"), str(workloads.load("clicks")[0].shape[1])
            out, theirs, _ = peers.process(
                ["spark-submit", *SPARK, script, file, width, repr(task["l2"]), str(ITERATIONS), f"{tmp}/theirs"])
            reached = json.loads(out.splitlines()[-1])[-1]
            yield reached <= goal * (1 + race.TOLERANCE / 10), f"pyspark.ml reaches {reached:.7f} in {ITERATIONS} iterations"
            yield race.speed("file to model", seconds, "pyspark.ml", theirs, 3)
