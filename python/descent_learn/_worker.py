"""Sends one request to a child process. The Go package internal/bridge describes the protocol."""

import ctypes
import json
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import IO, Any, Self

from sklearn.exceptions import ConvergenceWarning
from tqdm.auto import tqdm

from descent_launcher import BINARY

ALIGNMENT = 64  # a cache line
CLOSE_ON_EXEC = 1  # MFD_CLOEXEC
PIPE_BYTES = 1 << 20  # Linux's usual limit


class NeedDigits(Exception):
    """The matrix must be sent in float64."""


@dataclass
class Reply:
    model: dict[str, Any]
    arrays: list[bytes]


def anonymous_file() -> IO[bytes]:
    """Returns a file with no name, which therefore vanishes however Python ends."""
    # A memfd is memory, but does not count against /dev/shm. Conda's Pythons lack os.memfd_create.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "memfd_create"):
        descriptor = libc.memfd_create(b"descent", CLOSE_ON_EXEC)
        if descriptor >= 0:
            return open(descriptor, "w+b")
    return tempfile.TemporaryFile()


class Request:
    """A file that is being filled for the child to map. Use it in a `with` statement."""

    def __init__(self, action: str, flags: Iterable[str] = ()) -> None:
        self.file = anonymous_file()
        self.fields: dict[str, Any] = {"action": action, "flags": list(flags), "arrays": {}}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    @contextmanager
    def array(self, name: str, dtype: str = "bytes") -> Iterator[IO[bytes]]:
        """Names what the caller writes to the file meanwhile."""
        self.file.write(bytes(-self.file.tell() % ALIGNMENT))
        offset = self.file.tell()
        yield self.file
        self.fields["arrays"][name] = {"offset": offset, "bytes": self.file.tell() - offset, "type": dtype}

    def add_model(self, content: bytes) -> None:
        with self.array("model") as file:
            file.write(content)

    def send(self, verbose: bool = False) -> Reply:
        text = json.dumps(self.fields, allow_nan=False).encode()
        self.file.write(text + len(text).to_bytes(8, "little"))
        self.file.flush()
        child = subprocess.Popen([BINARY, "python-worker"], stdin=self.file, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert child.stdout is not None
        with child.stdout:
            try:
                self.file.close()  # so that it is the child that spends the time to free it
                widen(child.stdout)
                reply, arrays = receive(child, verbose)
            except BaseException:
                child.kill()
                child.wait()
                raise
        reap(child)
        if reply.get("need_digits"):
            raise NeedDigits
        if "error" in reply:
            raise ValueError(reply["error"])
        model = reply.get("model", {})
        for message in reply["warnings"] or []:
            warnings.warn(message, category_for(model.get("fit")), stacklevel=levels_to_caller())
        return Reply(model, arrays)


def widen(pipe: IO[bytes]) -> None:
    """Lets a large model come back with fewer waits, if the system allows."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def reap(child: "subprocess.Popen[bytes]") -> None:
    """A child that has replied may take a while to free its memory, which the caller need not wait for."""
    threading.Thread(target=child.wait).start()


def levels_to_caller() -> int:
    """Returns the stacklevel at which a warning points to the user's own line."""
    frames = traceback.walk_stack(sys._getframe(1))
    return 1 + sum(1 for _ in takewhile(lambda entry: entry[0].f_globals.get("__package__") == __package__, frames))


def category_for(fit: dict[str, Any] | None) -> type[Warning]:
    is_unsettled = fit is not None and fit["solver"] != "stream" and (not fit["converged"] or fit.get("receding"))
    return ConvergenceWarning if is_unsettled else UserWarning


def receive(child: "subprocess.Popen[bytes]", verbose: bool) -> tuple[dict[str, Any], list[bytes]]:
    assert child.stdout is not None
    complaints = b""
    with progress_bar(verbose) as bar:
        for line in child.stdout:
            if not line.startswith(b'{"') or not line.endswith(b"}\n"):
                complaints += line
                continue
            message = json.loads(line)
            if "reply" in message:
                arrays = [child.stdout.read(size) for size in message["sizes"]]
                if [len(array) for array in arrays] == message["sizes"]:
                    return message["reply"], arrays
            elif bar is not None:
                bar.n = message["heartbeat"]["done"]
                bar.set_description_str(message["heartbeat"]["caption"])
    status = child.wait()
    cause = f"was killed by signal {-status}, perhaps for lack of memory" if status < 0 else f"ended with status {status}"
    raise RuntimeError(f"descent's child process {cause}\n{complaints.decode(errors='replace')}".strip())


@contextmanager
def progress_bar(verbose: bool) -> Iterator[Any]:
    if not verbose:  # even a disabled bar would start a thread and make a lock
        yield None
        return
    with tqdm(total=1, bar_format="{elapsed} {percentage:3.0f}%|{bar}| {desc}") as bar:
        yield bar
        bar.n = 1
