"""Runs descent's workers on Spark. It moves bytes, and knows nothing of what they mean.

descent sends it commands through a socket, each a JSON frame and a frame of bytes.
Each partition is staged once into its executor's local folder, where Spark will
remove it. A round then runs the binary on every partition and collects what it writes.
"""

from __future__ import annotations

import errno
import hashlib
import itertools
import json
import os
import platform
import re
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, Optional

from py4j.java_gateway import JavaObject
from pyspark import SparkContext, SparkFiles

Pieces = list[tuple[str, str]]  # a partition's files: each one's name, and the key of its content
Answer = tuple[str, int, Optional[bytes]]  # "part" or "group", its number, and None if its files are elsewhere
Reply = tuple[Any, list[bytes]]


def cached(key: str = "") -> str:
    folder = os.path.join(os.environ.get("SPARK_LOCAL_DIRS", tempfile.gettempdir()).split(",")[0], "descent")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, key)


def store(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with tempfile.NamedTemporaryFile(dir=cached(), delete=False) as out:
        for chunk in chunks:
            digest.update(chunk)
            out.write(chunk)
    os.replace(out.name, cached(digest.hexdigest()))
    return digest.hexdigest()


def joined(lines: Iterator[bytes], count: int) -> Iterator[bytes]:
    while some := list(itertools.islice(lines, count)):
        yield b"\n".join([*some, b""])


def framed(frames: Iterable[bytes]) -> bytes:
    return b"".join(piece for frame in frames for piece in (struct.pack("<Q", len(frame)), frame))


def run_binary(arguments: list[str], frames: list[bytes]) -> bytes:
    try:
        done = subprocess.run([SparkFiles.get("descent"), "spark-worker", *arguments], input=framed(frames), capture_output=True, check=False)
    except OSError as failure:
        if failure.errno != errno.ENOEXEC:
            raise
        raise RuntimeError(f"descent: the binary was built for another platform than the workers' ({platform.system()} "
                           f"{platform.machine()}); name one for theirs with --worker-binary") from None
    if done.returncode != 0:  # Spark will try the task again
        raise RuntimeError(f"descent: a worker ended with status {done.returncode}: {done.stderr.decode(errors='replace')[:300]}")
    return done.stdout


def listing(files: list[str]) -> str:
    """Hadoop takes files as patterns with commas between. It counts even escaped braces, so those match as any character."""
    return ",".join(re.sub("[{}]", "?", re.sub(r"[\\*?\[\]]", r"\\\g<0>", file)).replace(",", "{\\,}") for file in files)


def files_under(system: JavaObject, status: JavaObject) -> Iterator[dict[str, Any]]:
    if not status.isDirectory():
        yield {"path": status.getPath().toString(), "size": status.getLen()}
        return
    for inner in system.listStatus(status.getPath()):
        yield from files_under(system, inner)


def paths_around(system: JavaObject, status: JavaObject) -> Iterator[str]:
    """Lists a file's folder, or a folder itself, and those above while it is a partition's or Iceberg's folder of data."""
    place = status.getPath() if status.isDirectory() else status.getPath().getParent()
    while True:
        for pattern in ("/[_.]*", "/metadata/*.json*"):
            yield from (found.getPath().toString() for found in system.globStatus(place.suffix(pattern)) or [])
        if "=" not in place.getName() and place.getName() != "data":
            return
        place = place.getParent()


class Job:
    """The commands, and what they leave for one another."""

    def __init__(self, sc: SparkContext) -> None:
        self.sc = sc
        self.source: Any = None
        self.staged: Any = None
        self.setup: Any = None
        self.setup_key = ""
        self.files: list[str] = []
        self.stage_partition: Callable[[int, Iterator[Any]], Pieces]

    def locate(self, path: str) -> tuple[JavaObject, JavaObject]:
        sc: Any = self.sc
        place = sc._jvm.org.apache.hadoop.fs.Path(path)
        return place.getFileSystem(sc._jsc.hadoopConfiguration()), place

    def cores(self, _: bytes) -> Reply:
        return max(2, self.sc.defaultParallelism), []

    def find(self, _: bytes, paths: list[str]) -> Reply:
        """Says what each path or pattern matches, and which files are there."""
        matches = []
        for path in paths:
            system, place = self.locate(path)
            if not (found := [system.getFileStatus(place)] if system.exists(place) else system.globStatus(place)):
                raise RuntimeError(f"descent: Spark finds no file at {path}")
            for status in found:
                named = status.getPath().getName() == place.getName()
                matches.append({"path": status.getPath().toString(), "isNamed": named, "files": list(files_under(system, status))})
                if status.equals(found[0]):  # the other matches are of the same table
                    matches[-1]["around"] = list(paths_around(system, status))
        return matches, []

    def peek(self, _: bytes, path: str, size: int) -> Reply:
        """Reads a file's first bytes."""
        sc: Any = self.sc
        system, place = self.locate(path)
        stream = system.open(place)
        try:
            return None, [bytes(sc._jvm.org.apache.commons.io.IOUtils.toByteArray(stream, size))]
        finally:
            stream.close()

    def load(self, _: bytes, streamed: list[str] | None, whole: list[str] | None, partitions: int, part_size: int) -> Reply:
        """Cuts the input into partitions, those of the streamed files first, and says where each starts."""
        sc: Any = self.sc
        sources, places = [], []
        if streamed:
            sc._jsc.hadoopConfiguration().setLong("mapreduce.input.fileinputformat.split.minsize", part_size)
            sources.append(sc.textFile(listing(streamed), partitions, use_unicode=False))
            splits = [partition.inputSplit().value() for partition in sources[0]._jrdd.partitions()]
            places = [{"file": s.getPath().toString(), "start": s.getStart(), "size": s.getLength()} for s in splits]
        self.files = [place["file"] for place in places]
        if whole:
            sc._jsc.hadoopConfiguration().setLong("mapreduce.input.fileinputformat.split.minsize", 0)
            sources.append(sc.binaryFiles(listing(whole), partitions))
            places += [{}] * sources[-1].getNumPartitions()
        self.source = sc.union(sources) if len(sources) > 1 else sources[0]
        return places, []

    def stage(self, _: bytes, heads: dict[str, str]) -> Reply:
        """Each partition of a file that has a head gets it in front. Caching the keys draws later tasks to their files."""
        files, texts = self.files, self.sc.broadcast(heads)

        def stage_partition(number: int, rows: Iterator[Any]) -> Pieces:
            if number >= len(files):
                return sorted((name, store([content])) for name, content in rows)
            head = texts.value.get(files[number], "").encode()
            return [(files[number], store(itertools.chain([head], joined(iter(rows), 2000))))]

        self.stage_partition = stage_partition
        self.staged = self.source.mapPartitionsWithIndex(lambda number, rows: [(number, stage_partition(number, rows))]).cache()
        return None, []

    def share(self, setup: bytes) -> Reply:
        """Gives workers what stays the same for many rounds."""
        self.setup, self.setup_key = self.sc.broadcast(setup), hashlib.sha256(setup).hexdigest()
        return None, []

    def round(self, request: bytes, group: int) -> Reply:
        """Runs the binary on each partition. If group is above 1, it also merges each run of so many answers."""
        setup, setup_key, stage_partition, shared = self.setup, self.setup_key, self.stage_partition, self.sc.broadcast(request)

        def setup_file() -> str:
            return cached(setup_key if os.path.exists(cached(setup_key)) else store([setup.value]))

        def answer(number: int, pieces: Pieces) -> Answer:
            if not all(os.path.exists(cached(key)) for _, key in pieces):
                return "part", number, None
            files = json.dumps([{"name": name, "path": cached(key)} for name, key in pieces]).encode()
            return "part", number, run_binary([setup_file(), str(number)], [shared.value, files])

        def merge(number: int, members: Iterable[Answer]) -> list[Answer]:
            ordered = sorted(members, key=lambda member: member[1])
            frames = [frame for _, _, frame in ordered if frame is not None]
            return [("group", number, run_binary([setup_file()], frames))] if len(frames) == len(ordered) else ordered

        answers = self.staged.map(lambda staged: answer(*staged))
        if group > 1:
            groups = (self.source.getNumPartitions() - 1) // group + 1
            answers = answers.groupBy(lambda a: a[1] // group, groups, lambda key: key).flatMap(lambda members: merge(*members))
        got = answers.collect()
        if missed := [number for _, number, frame in got if frame is None]:  # those tasks ran away from their files
            again = self.source.mapPartitionsWithIndex(lambda number, rows: [answer(number, stage_partition(number, rows))])
            got = [a for a in got if a[2] is not None] + self.sc.runJob(again, list, missed)
        shared.destroy()
        return [{"kind": kind, "number": number} for kind, number, _ in got], [frame for _, _, frame in got]


def watch_executors(context: SparkContext, patience: float, complain: Callable[[str], None]) -> None:
    """Spark would wait for ever for an executor."""
    sc: Any = context
    seen = time.monotonic()
    while time.monotonic() - seen < patience:
        time.sleep(1)
        if sc._jsc is None or sc._jsc.sc().isLocal() or len(sc._jsc.sc().statusTracker().getExecutorInfos()) > 1:
            seen = time.monotonic()
    complain(f"descent: the cluster has given no executor for {patience:.0f} s; check its free cores and memory, or raise --wait")


def gist(failure: str) -> str:
    """The line that matters in a trace: ours, or else the first that names an error."""
    found = re.findall(r"(?:^|Error: )descent: (.*)", failure, re.MULTILINE) or re.findall(r"\w(?:Exception|Error): (.*\w.*)", failure)
    return str(next((line for line in found if "error occurred while" not in line), failure.partition("\n")[0]))[:400]


def read_frame(channel: BinaryIO) -> bytes:
    if len(length := channel.read(8)) < 8:
        sys.exit()
    return channel.read(struct.unpack("<Q", length)[0])


def main(address: str, binary: str, patience: str) -> None:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    channel, sending = connection.makefile("rb"), threading.Lock()

    def send(header: dict[str, Any], frames: list[bytes]) -> None:
        with sending:
            connection.sendall(framed([json.dumps({**header, "frames": len(frames)}).encode(), *frames]))

    def complain(failure: str) -> None:
        print(failure, file=sys.stderr)
        send({"error": gist(failure)}, [])

    try:
        with SparkContext() as sc:
            sc.addFile(binary)
            send({}, [])
            threading.Thread(target=watch_executors, args=(sc, float(patience), complain), daemon=True).start()
            sc.parallelize([0], 1).count()  # so that some executors have come before the input is cut up
            job = Job(sc)
            while True:
                command = json.loads(read_frame(channel))
                result, frames = getattr(job, command.pop("do"))(read_frame(channel), **command)
                send({"result": result}, frames)
    except Exception as failure:  # noqa: BLE001 - whatever it is, the user gets one line
        complain(str(failure))


if __name__ == "__main__":
    main(*sys.argv[1:])
