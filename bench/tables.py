"""From a user's own table to a model, against pandas with a scikit-learn pipeline."""

import lzma
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
import race
import workloads
from race import Check


def contest(binary: str, with_peers: bool, kind: str, content: bytes, target: str) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as tmp:
        file = Path(tmp) / "table"
        file.write_bytes(content)
        ours = race.timed(binary, "train", file, "--target", target)
        yield ours.report["converged"], f"certified in {ours.seconds:.2f} s and {ours.megabytes:.0f} MB"
        if with_peers:
            theirs = peers.timed([sys.executable, Path(__file__).with_name("pipeline.py"), kind, file, f"{tmp}/model"])
            yield race.speed("file to model", ours.seconds, "the pipeline", theirs.seconds, 5)
            yield ours.megabytes < theirs.megabytes, f"the pipeline takes {theirs.megabytes:.0f} MB"


def adult(binary: str, with_peers: bool) -> Iterator[Check]:
    return contest(binary, with_peers, "adult", 50 * (workloads.DATA / "tables/adult.data").read_bytes(), "15")


def imdb(binary: str, with_peers: bool) -> Iterator[Check]:
    text = lzma.decompress((workloads.DATA / "text/imdb.train.tsv.xz").read_bytes())
    return contest(binary, with_peers, "imdb", text, "sentiment")
