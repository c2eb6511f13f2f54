import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from descent_launcher import BINARY

ROOT = Path(__file__).parents[2]


@pytest.fixture
def rows():
    """Features, and a noisy score of them."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 6))
    return X, X @ [2, -1, 0.5, 0, 0, 0] + 0.3 + rng.normal(size=300)


@pytest.fixture
def penguins_file():
    return ROOT / "examples" / "penguins.csv"


@pytest.fixture
def command():
    def run(*arguments, parse=json.loads):
        return parse(subprocess.run([BINARY, *map(str, arguments)], check=True, capture_output=True, text=True).stdout)

    return run
