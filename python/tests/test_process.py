"""The child process, when things go wrong around it."""

import multiprocessing
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from numpy.testing import assert_array_equal

from descent_learn import Regressor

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
    before = model.predict(X)
    with ThreadPoolExecutor() as pool:
        fit = pool.submit(model.set_params(**ENDLESS).fit, X[:, :2], y)
        worker_of(psutil.Process()).kill()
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
