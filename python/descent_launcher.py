"""Finds the binary in the wheel, and runs it as the command `descent`.

This is a module of its own so that the command need not import scikit-learn.
"""

import os
import subprocess
import sys
from pathlib import Path

BINARY = Path(__file__).with_name("descent_learn") / "bin" / ("descent.exe" if sys.platform == "win32" else "descent")


def main() -> None:
    if sys.platform == "win32":  # where exec would return to the shell at once
        sys.exit(subprocess.call([BINARY, *sys.argv[1:]]))
    os.execv(BINARY, ["descent", *sys.argv[1:]])
