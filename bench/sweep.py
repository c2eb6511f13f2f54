"""Many penalties: each against LIBLINEAR's best solver for it, and the search for the best."""

import subprocess
from collections.abc import Iterator

import peers
import race
import workloads
from peers import Task
from race import Check

SOLVERS = {"logistic": (0, 7), "squared-hinge": (2, 1), "hinge": (3,)}  # primal first
LONGEST = 120.0  # seconds that LIBLINEAR is given
PATIENCE = 4  # and no more than this many times as long as descent took


def liblinear_seconds(task: Task, goal: float, limit: float) -> float:
    """The soonest that any solver and tolerance gets the objective down to goal, or the limit."""
    for solver in SOLVERS[task["loss"]]:
        loosest = 1e-2 if solver in (0, 2) else 1.0
        for halvings in range(0, 14, 2):
            try:
                run = peers.liblinear(task, solver, loosest / 2**halvings, limit)
            except subprocess.CalledProcessError:
                break
            if peers.objective(task, run.weights) <= goal:
                limit = min(limit, run.seconds)
                break
    return limit


def penalties(binary: str, with_peers: bool) -> Iterator[Check]:
    for data in ("a9a", "shirts"):
        for loss in SOLVERS:
            for power in range(1, 8):
                task: Task = {"data": data, "loss": loss, "l2": 10.0**-power, "l1": 0}
                run = race.train(binary, task, "--no-intercept")
                goal = run.report["lower_bound"] * (1 + race.TOLERANCE + race.ROUNDING)
                ok = run.report["converged"] and run.objective <= goal
                text = f"{data} {loss} 1e-{power}: {run.seconds:.3f} s by {run.report['solver']}"
                if with_peers:
                    limit = min(LONGEST, PATIENCE * run.seconds)
                    theirs = liblinear_seconds(task, run.objective * (1 + race.TOLERANCE), limit)
                    ok = ok and theirs >= run.seconds
                    text += f", LIBLINEAR {'over ' * (theirs == limit)}{theirs / run.seconds:.1f}x that"
                yield ok, text


def tune(binary: str, with_peers: bool) -> Iterator[Check]:
    ours = race.timed(binary, "tune", workloads.path("imdb"), "--metric", "accuracy")  # which LIBLINEAR goes by
    tuning, theirs = ours.report["tuning"], 91.85
    if with_peers:
        out, seconds, _ = peers.process(["liblinear-train", "-q", "-C", "-s", "0", workloads.path("imdb")])
        theirs = float(out.split()[-1].rstrip("%"))
        yield race.speed("file to model", ours.seconds, "LIBLINEAR's search alone", seconds, 10)
    accuracy = 100 * tuning["curve"][tuning["best"]]["mean"]
    yield abs(accuracy - theirs) <= 0.2, f"cross-validated accuracy {accuracy:.2f}%, LIBLINEAR {theirs:.2f}%"
