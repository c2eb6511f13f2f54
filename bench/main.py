"""Runs the benchmarks. See README.md."""

import argparse
import subprocess
import sys
from pathlib import Path

import cluster
import costs
import estimators
import large
import lasso
import paths
import quality
import race
import reading
import scaling
import sweep
import tables
import threads
import wide

CONTESTS: dict[str, race.Contest] = {
    **{name: race.contest(name) for name in race.TASKS},
    **{name: lasso.contest(name) for name in lasso.TASKS},
    **{f"path-{name}": paths.contest(name) for name in paths.LOSSES},
    **{f"{loss}-{penalty}": costs.contest(loss, penalty) for loss in costs.POWERS for penalty in ("l2", "l1")},
    "hinge-threads": threads.contest("imdb-hinge"),
    "logistic-threads": threads.contest("imdb-logistic"),
    **{f"python-{name}": estimators.contest(name) for name in estimators.TARGETS},
    **{f"quality-{name}": quality.contest(name) for name in quality.TABLES},
    "quality-intents": quality.intents,
    "python-small": estimators.small,
    "penalties": sweep.penalties,
    "batches": scaling.batches,
    "rows": scaling.rows,
    "labels": scaling.labels,
    "clicks-256MiB": large.capped("clicks-logistic", 256, 2),
    "imdb-64MiB": large.capped("imdb-hinge", 64, 4),
    "clicks-tenfold": large.tenfold,
    "stream": large.stream,
    "tune": sweep.tune,
    "tune-classes": tables.banking,
    "spark": cluster.clicks,
    "adult-table": tables.adult,
    "imdb-text": tables.imdb,
    "json-lines": tables.json_lines,
    "parquet": reading.parquet,
    "vectors": reading.vectors,
    **{f"wide-{name}": wide.contest(name) for name in wide.JOBS},
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(CONTESTS)}")
    parser.add_argument("--no-peers", action="store_true", help="check and time descent alone")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(CONTESTS):
        parser.error(f"no such benchmark: {' '.join(unknown)}")

    short: dict[str, None] = {}
    for name in args.names or CONTESTS:
        print(name, flush=True)
        try:
            for ok, text in CONTESTS[name](str(Path(args.binary).resolve()), not args.no_peers):
                print(f"  {'ok   ' if ok else 'SHORT'} {text}", flush=True)
                if not ok:
                    short[name] = None
        except subprocess.CalledProcessError as failure:
            print(f"  SHORT exit {failure.returncode}: {failure.stderr.strip()}")
            short[name] = None
    print(f"short of target: {' '.join(short)}" if short else "every check holds")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
