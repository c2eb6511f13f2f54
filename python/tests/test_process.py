"""The child process, when things go wrong around it."""

import copy
import multiprocessing
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_array_equal

from descent_learn import Classifier, Regressor, TableRegressor, _child

ENDLESS = {"solver": "sgd", "steps": 10**12}
PATIENCE = 15  # seconds, after which a test has hung


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def worker_of(process):
    return wait_for(lambda: [child for child in process.children() if "python-worker" in child.cmdline()])[0]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_python(sent, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = f"""
import signal, descent_learn
signal.signal(signal.SIGINT, signal.default_int_handler)
descent_learn.Regressor(**{ENDLESS}).fit([[0], [1]], [0, 1])
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as python:
        worker = worker_of(psutil.Process(python.pid))
        time.sleep(0.1)  # for Python to be waiting on it
        python.send_signal(sent)
        assert ("KeyboardInterrupt" in python.communicate(timeout=PATIENCE)[1]) == (sent == signal.SIGINT)
    wait_for(lambda: has_ended(worker))
    assert list(tmp_path.iterdir()) == []


def test_a_child_that_dies_leaves_the_estimator_usable(rows):
    X, y = rows
    model = Regressor().fit(X, y)
    before, waiting = model.predict(X), len(_child.idle)
    with ThreadPoolExecutor() as pool:
        fit = pool.submit(model.set_params(**ENDLESS).fit, X[:, :2], y)
        wait_for(lambda: len(_child.idle) < waiting)
        for child in set(_child.children) - set(_child.idle):
            child.process.kill()
        with pytest.raises(RuntimeError, match="killed by signal 9"):
            fit.result(PATIENCE)
    assert_array_equal(model.predict(X), before)
    assert model.set_params(solver="auto", steps=None).fit(X, y).converged_


def objective(rows):
    return Regressor().fit(*rows).objective_


def test_threads_and_forks_get_the_same_fit(rows):
    alone = objective(rows)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(objective, [rows] * 8)) == [alone] * 8
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(objective, [rows] * 4) == [alone] * 4


def test_one_child_serves_many_calls_and_gives_its_memory_back(rows):
    X = np.random.default_rng(0).standard_normal((400_000, 100), "f4")
    Regressor().fit(*rows)
    child = psutil.Process(_child.idle[-1].process.pid)
    Regressor().fit(X, X[:, 0])
    assert _child.idle[-1].process.pid == child.pid
    wait_for(lambda: child.memory_info().rss < X.nbytes / 2)


def test_an_idle_child_ends_with_python():
    script = "import os, descent_learn as dl; dl.Regressor().fit([[0], [1]], [0, 1]); print(dl._child.idle[0].process.pid, flush=True); os._exit(0)"
    pid = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    wait_for(lambda: not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)))


def test_what_a_child_holds_changes_no_result(rows):
    X, y = rows
    labels, frame = y > np.median(y), pd.DataFrame(X).add_prefix("x")
    table = TableRegressor().fit(frame, y)
    before = table.predict(frame)
    first = Classifier().partial_fit(X[:20], labels[:20], classes=[False, True])
    twin, orphan = copy.copy(first), copy.copy(first)
    first.partial_fit(X[20:40], labels[20:40])
    twin.partial_fit(X[20:40], labels[20:40])
    for child in _child.idle:
        child.process.kill()
        child.process.wait()
    orphan.partial_fit(X[20:40], labels[20:40])
    assert first._model_file == twin._model_file == orphan._model_file
    assert_array_equal(table.predict(frame), before)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_the_layout_of_a_large_matrix_changes_nothing(dtype):
    rng = np.random.default_rng(0)
    for shape in ((300_000, 5), (3, 300_000)):
        X = (10 * rng.standard_normal(shape)).astype(dtype)
        y = X[:, :5] @ np.arange(5.0)
        by_rows = Regressor(l2=1e-3).fit(X, y)
        assert_array_equal(Regressor(l2=1e-3).fit(np.asfortranarray(X), y).coef_, by_rows.coef_)
        assert np.mean((by_rows.predict(X) - y) ** 2) / 2 + 1e-3 / 2 * by_rows.coef_ @ by_rows.coef_ == pytest.approx(by_rows.objective_, rel=1e-4)


def test_paths_follow_python_from_folder_to_folder(rows, tmp_path, monkeypatch):
    model = Regressor().fit(*rows)
    monkeypatch.chdir(tmp_path)
    model.save("here")
    assert (tmp_path / "here").exists()
