"""L1 fits and searches, against the trainers that people use for them. Every trainer fits a free intercept."""

import functools
import json
from collections.abc import Iterator
from pathlib import Path

import lasso_peers
import peers
import race
import workloads
from peers import Task
from race import Check, Contest

# As in tasks.json, each peer has the loosest stopping rule that brings it near the optimum.
TASKS: dict[str, Task] = json.loads(Path(__file__).with_name("lasso.json").read_text())


def to_optimum(binary: str, task: Task, with_peers: bool) -> Iterator[Check]:
    """One penalty. The target holds against each peer, and so against the best."""
    run = race.train(binary, task)
    optimum, target = task["optimum_with_intercept"], task["target"]
    yield from race.certificate(run, optimum)
    if "seconds" in target:
        yield run.seconds <= target["seconds"], f"file to model {run.seconds:.3f} s (at most {target['seconds']})"
    if not with_peers:
        yield True, f"fit {race.fit_seconds(run):.3f} s by {run.report['solver']}"
        return
    for peer, settings in task["peers"].items():
        theirs = peers.fastest(functools.partial(lasso_peers.TRAINERS[peer], task, **settings))
        excess = peers.objective(task, theirs.weights, theirs.intercept) / optimum - 1
        ok, text = race.speed("fit", race.fit_seconds(run), peer, theirs.seconds, target["fit"])
        yield ok, f"{text}; {peer} ends {excess:.0e} above the optimum"


def search(binary: str, task: Task, with_peers: bool) -> Iterator[Check]:
    """The choice of a penalty by five folds. Each trainer tries the penalties that it would for its users."""
    run = race.timed(binary, "tune", workloads.path(task["data"]), "--loss", task["loss"], "--penalty", "l1", "--metric", task["metric"])
    tuning, target = run.report["tuning"], task["target"]
    held_out = tuning["curve"][tuning["best"]]["mean"]
    yield held_out <= target["held_out"], f"held-out {task['metric']} {held_out:.4f} (at most {target['held_out']})"
    if not with_peers:
        yield True, f"{len(tuning['curve'])} penalties in {race.fit_seconds(run):.3f} s"
        return
    theirs = peers.fastest(lambda: lasso_peers.cv_glmnet(task))
    yield race.speed("search", race.fit_seconds(run), "cv.glmnet", theirs.seconds, target["fit"])


def contest(name: str) -> Contest:
    """The contest for one of TASKS."""
    run = search if "metric" in TASKS[name] else to_optimum
    return lambda binary, with_peers: run(binary, TASKS[name], with_peers)
