"""Scores a CSV file from a JSON export, by docs/export.md and nothing else.

usage: score_export.py EXPORT.json DATA.csv

It prints what `descent predict` does, without the header. It reads plain numbers,
ISO dates and English text, and models that are not hashed.
"""
import csv
import json
import math
import re
import sys
from collections import Counter
from datetime import datetime
from itertools import pairwise


def escape(model: dict, part: str) -> str:
    return re.sub(r"([\\=:*#])", r"\\\1", part) if model["escaped"] else part


def is_missing(column: dict, cell: str) -> bool:
    listed = cell.lower() in (word.lower() for word in column["missing"])
    return listed and cell not in column.get("not_missing", [])


def terms(idf: dict[str, float], cell: str) -> dict[str, float]:
    words = re.findall(r"[a-z0-9]+(?:'+[a-z0-9]+)*", cell.lower())
    pairs = [f"{a} {b}" for a, b in pairwise(words)]
    counts = Counter(term for term in words + pairs if term in idf)
    values = {term: (1 + math.log(n)) * idf[term] for term, n in counts.items()}
    length = math.hypot(*values.values())
    return {term: value / length for term, value in values.items()}


def cell_features(model: dict, column: dict, cell: str) -> dict[str, float]:
    name, kind = escape(model, column["name"]), column["kind"]
    if is_missing(column, cell):
        return {} if kind == "text" else {f"{name}=(missing)": 1}
    if kind == "number":
        return {name: float(cell)}
    if kind == "date":
        return {name: (datetime.fromisoformat(cell) - datetime.fromisoformat("1970-01-01")).total_seconds() / 86400}
    if kind == "text":
        return {f"{name}:{term}": value for term, value in terms(column["idf"], cell).items()}
    known = column["categories"]
    matches = [c for c in known if c == cell] or [c for c in known if c.lower() == cell.lower()]
    return {f"{name}={escape(model, matches[0])}": 1} if len(matches) == 1 else {}


def row_features(model: dict, row: dict[str, str]) -> dict[str, float]:
    of = {c["name"]: cell_features(model, c, row[c["name"]].strip()) for c in model["columns"]}
    features = {name: value for column in of.values() for name, value in column.items()}
    for first, second in model.get("crosses", []):
        for a, x in of[first].items():
            for b, y in of[second].items():
                features[f"{a}*{b}"] = x * y
    return features


def predict(model: dict, features: dict[str, float]) -> list:
    scores = [
        intercept + sum(weights.get(name, 0) * value for name, value in features.items())
        for intercept, weights in zip(model["intercept"], model["weights"], strict=True)
    ]
    if not model["classes"]:
        return [math.exp(scores[0]) if model["link"] == "log" else scores[0]]
    logits = scores
    if calibration := model.get("calibration"):
        logits = [calibration["slope"] * s + offset for s, offset in zip(scores, calibration["offsets"], strict=True)]
    if len(logits) == 1:
        logits = [0] + logits
    best = model["classes"][logits.index(max(logits))]
    if model["link"] == "identity":
        return [best] + scores
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return [best] + [o / sum(odds) for o in odds]


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as export, open(sys.argv[2], encoding="utf-8", newline="") as data:
        model = json.load(export)
        csv.writer(sys.stdout).writerows(predict(model, row_features(model, row)) for row in csv.DictReader(data))
