"""The child processes, which stay alive between requests. The Go package internal/bridge describes the protocol."""

import atexit
import ctypes
import io
import itertools
import json
import mmap
import os
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from descent_launcher import BINARY

SLOT_BYTES, SLOTS = 1 << 20, 8  # the first is as in Go
HAS_RING = os.name == "posix"  # where a child can inherit its descriptor
CLOSE_ON_EXEC = 1  # MFD_CLOEXEC
PIPE_BYTES = 1 << 20  # Linux's usual limit
MOST_IDLE = 4  # children, which only threads have a use for
MOST_MODELS, MOST_MODEL_BYTES = 16, 1 << 27  # that a child keeps, apart from the last

Progress = Callable[[dict[str, Any]], None]


def anonymous_file() -> IO[bytes]:
    """Returns a file with no name, which therefore vanishes however Python ends."""
    # A memfd is memory, but does not count against /dev/shm. Conda's Pythons lack os.memfd_create.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "memfd_create"):
        descriptor = libc.memfd_create(b"descent", CLOSE_ON_EXEC)
        if descriptor >= 0:
            return open(descriptor, "w+b")
    return tempfile.TemporaryFile()


def pieces(array: NDArray[Any], size: int) -> Iterator[NDArray[Any]]:
    """Yields views of up to some number of elements, in the order of the rows."""
    row = array.size // max(1, len(array))
    if row > size:
        return itertools.chain.from_iterable(pieces(long, size) for long in array)
    rows = size // max(1, row)
    return (array[first:first + rows] for first in range(0, len(array), rows))


class Child:
    """One process, for one thread at a time."""

    def __init__(self) -> None:
        with anonymous_file() as file:
            file.truncate(SLOTS * SLOT_BYTES if HAS_RING else 1)
            self.ring = np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint8)
            shared = [file.fileno()] if HAS_RING else []
            self.process = subprocess.Popen([BINARY, "python-worker", *(f"--ring={descriptor}" for descriptor in shared)], bufsize=0, pass_fds=shared,
                                            cwd=os.path.dirname(BINARY), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert self.process.stdin is not None
        assert isinstance(self.process.stdout, io.FileIO)
        self.pipes = self.process.stdin, self.process.stdout
        self.replies = io.BufferedReader(self.process.stdout, 1 << 16)
        self.temporary = os.environ.get("TMPDIR")
        self.models: dict[int, bytes] = {}  # the files of those that it has loaded, by key, the latest last
        self.keys = itertools.count(1)
        self.complaints = b""
        children.add(self)
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # a large model then comes back with fewer waits
                fcntl.fcntl(self.process.stdout, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def key_for(self, model: bytes | None) -> tuple[int, bool]:
        """Makes a model the latest. Returns its key, and whether the child has it already."""
        found = next((key for key, held in self.models.items() if held is model), None)
        key = next(self.keys) if found is None else found
        self.models.pop(key, None)
        while len(self.models) > MOST_MODELS or sum(map(len, self.models.values())) > MOST_MODEL_BYTES:
            del self.models[next(iter(self.models))]
        self.models[key] = model or b""
        return key, found is not None

    def write(self, content: bytes) -> None:
        rest = memoryview(content)
        with suppress(BrokenPipeError):  # the next read tells what became of the child
            while rest:
                rest = rest[self.pipes[0].write(rest):]

    def send(self, header: bytes, large: list[tuple[NDArray[Any], str]], progress: Progress | None) -> None:
        """Sends a request with its small arrays, and then the large ones, each as some type."""
        self.write(header)
        slots = ((piece, dtype) for array, dtype in large for piece in pieces(array, SLOT_BYTES // np.dtype(dtype).itemsize))
        for used, (piece, dtype) in enumerate(slots):
            while used >= SLOTS and self.read_line(progress) != b"\n":
                pass
            slot = np.ndarray(piece.shape, dtype, self.ring, used % SLOTS * SLOT_BYTES)
            np.copyto(slot, piece, casting="unsafe")
            self.write(slot.nbytes.to_bytes(4, "little"))

    def read_line(self, progress: Progress | None) -> bytes:
        line = self.replies.readline()
        if not line.endswith(b"\n"):
            raise self.failure(line)
        if progress is not None and line.startswith(b'{"heartbeat"'):
            progress(json.loads(line)["heartbeat"])
        elif line != b"\n" and not line.startswith(b'{"'):
            self.complaints += line
        return line

    def receive(self, progress: Progress | None) -> tuple[dict[str, Any], list[bytes]]:
        while not (line := self.read_line(progress)).startswith(b'{"reply"'):
            pass
        message = json.loads(line.decode())
        arrays = [self.replies.read(size) for size in message["sizes"]]
        if sum(map(len, arrays)) < sum(message["sizes"]):
            raise self.failure(b"")
        return message["reply"], arrays

    def failure(self, last_words: bytes) -> RuntimeError:
        status = self.process.wait()
        cause = f"was killed by signal {-status}, perhaps for lack of memory" if status < 0 else f"ended with status {status}"
        return RuntimeError(f"descent's child process {cause}\n{(self.complaints + last_words).decode(errors='replace')}".strip())

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in self.pipes:
            pipe.close()


children: weakref.WeakSet[Child] = weakref.WeakSet()
idle: list[Child] = []


def borrow() -> Child:
    """Returns a child that no other thread has. Afterwards, give it back or end it."""
    with suppress(IndexError):
        while True:
            child = idle.pop()
            if child.process.poll() is None and child.temporary == os.environ.get("TMPDIR"):
                return child
            child.end()
    return Child()


def give_back(child: Child) -> None:
    if len(idle) < MOST_IDLE:
        idle.append(child)
    else:
        child.end()


@atexit.register
def end_idle() -> None:
    while idle:
        idle.pop().end()


def disown() -> None:
    """A fork has no use for its parent's children, and must not keep their pipes open."""
    idle.clear()
    for child in list(children):
        child.process.returncode = 0
        for pipe in child.pipes:
            pipe.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=disown)
