"""Scores a CSV file from a JSON export, by docs/export.md and nothing else.

usage: score_export.py EXPORT.json DATA.csv [LEVEL]

It prints what `descent predict` does, without the header, and with a LEVEL what --interval adds. It reads plain numbers,
ISO dates and English text, and models that are not hashed.
"""
import csv
import json
import math
import re
import sys
from bisect import bisect_left
from collections import Counter
from datetime import UTC, datetime
from itertools import accumulate, combinations, pairwise


def escape(model: dict, part: str) -> str:
    return re.sub(r"([\\=:*#])", r"\\\1", part) if model["escaped"] else part


def is_missing(column: dict, cell: str) -> bool:
    listed = cell.lower() in (word.lower() for word in column["missing"])
    return listed and cell not in column.get("not_missing", [])


def terms(column: dict, cell: str) -> dict[str, float]:
    words = re.findall(r"[a-z0-9]+(?:'+[a-z0-9]+)*", cell.lower())
    pairs = [f"{a} {b}" for a, b in pairwise(words)]
    grams = [f" {word} "[at:at + n] for word in words for n in range(2, 6) for at in range(len(word) + 3 - n)]
    characters = {f"[{gram}]": value for gram, value in weigh(column.get("character_idf", {}), grams).items()}
    return weigh(column["idf"], words + pairs) | characters


def weigh(idf: dict[str, float], found: list[str]) -> dict[str, float]:
    counts = Counter(term for term in found if term in idf)
    values = {term: (1 + math.log(n)) * idf[term] for term, n in counts.items()}
    length = math.hypot(*values.values())
    return {term: value / length for term, value in values.items()}


def cell_features(model: dict, column: dict, cell: str) -> dict[str, float]:
    name, kind = escape(model, column["name"]), column["kind"]
    if is_missing(column, cell):
        return {} if kind in ("text", "tags") else {f"{name}=(missing)": 1}
    if kind in ("number", "date"):
        return {name: quantity(column, cell)}
    if kind == "vector":
        return {f"{name}[{k}]": x for k, x in enumerate(json.loads(cell))}
    if kind == "tags":
        return {f"{name}={escape(model, tag.strip())}": 1 for tag in re.split("[|;,]", cell.lower())}
    if kind == "text":
        return {f"{name}:{term}": value for term, value in terms(column, cell).items()}
    match = category(column, cell)
    return {} if match is None else {f"{name}={escape(model, match)}": 1}


def instant(cell: str) -> datetime:
    when = datetime.fromisoformat(cell)
    return when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)


def days(cell: str) -> float:
    return instant(cell).timestamp() / 86400


def quantity(column: dict, cell: str) -> float:
    return days(cell) if column["kind"] == "date" else float(cell)


def category(column: dict, cell: str) -> str | None:
    known = column["categories"]
    matches = [c for c in known if c == cell] or [c for c in known if c.lower() == cell.lower()]
    return matches[0] if len(matches) == 1 else None


def nodes(axis: dict, column: dict, cell: str) -> tuple[dict[int, float], int]:
    """Returns the cell's weight on each node of an axis, and the number of nodes."""
    if known := axis.get("categories"):
        match = "(missing)" if is_missing(column, cell) else category(column, cell)
        return ({known.index(match): 1} if match in known else {}), len(known)
    if is_missing(column, cell):
        return {}, 0
    if codes := axis.get("codes"):
        return ({codes.index(float(cell)): 1} if float(cell) in codes else {}), len(codes)
    if part := axis.get("clock") or axis.get("part"):
        when = datetime.fromisoformat(cell) if "clock" in axis else instant(cell)
        node, count = {"hour": (when.hour, 24), "weekday": (when.weekday(), 7), "month": (when.month - 1, 12)}[part]
        return {node: 1}, count
    knots = axis["knots"]
    x = min(max(quantity(column, cell), knots[0]), knots[-1])
    above = max(1, bisect_left(knots, x))
    share = (x - knots[above - 1]) / (knots[above] - knots[above - 1])
    return {above - 1: 1 - share, above: share}, len(knots)


def shapes_part(model: dict, row: dict[str, str], score: int) -> float:
    columns, total = {c["name"]: c for c in model["columns"]}, 0.0
    for shape in model.get("shapes", []):
        if "slopes" in shape:
            axis, (below, above) = shape["axes"][0], shape["slopes"][score]
            if not is_missing(column := columns[axis["column"]], cell := row[axis["column"]].strip()):
                x = quantity(column, cell)
                total += below * max(0, axis["knots"][0] - x) + above * max(0, x - axis["knots"][1])
            continue
        cells = {0: 1.0}
        for axis in shape["axes"]:
            weights, count = nodes(axis, columns[axis["column"]], row[axis["column"]].strip())
            if not weights and "shares" in axis:
                weights, count = dict(enumerate(axis["shares"])), len(axis["shares"])
            cells = {cell * count + node: a * b for cell, a in cells.items() for node, b in weights.items()}
        total += sum(weight * (shape.get("table") or shape["values"])[score][cell] for cell, weight in cells.items())
    return total


def standardised(kernel: dict, features: dict[str, float]) -> dict[str, float]:
    result = {}
    for name, value in features.items():
        centre, scale = kernel.get("units", {}).get(name, (0, 1))
        result |= kernel.get("missing", {}).get(name, {name: (value - centre) / scale})
    return result


def kernel_value(kernel: dict, x: dict[str, float], z: dict[str, float]) -> float:
    if kernel["name"] == "rbf":
        return math.exp(-kernel["gamma"] * sum((x.get(name, 0) - z.get(name, 0)) ** 2 for name in x | z))
    product = sum(value * z.get(name, 0) for name, value in x.items())
    return (kernel.get("gamma", 1) * product + kernel.get("coef0", 0)) ** kernel.get("degree", 1)


def kernel_scores(model: dict, features: dict[str, float]) -> list[float]:
    kernel = model["kernel"]
    values = [kernel_value(kernel, features, vector) for vector in model["support_vectors"]]
    members = [range(*ends) for ends in pairwise(accumulate(kernel["sizes"], initial=0))]

    def part(of: int, place: int) -> float:
        return sum(kernel["coefficients"][i][place] * values[i] for i in members[of])

    if len(members) <= 2:
        return [model["intercept"][0] + sum(part(k, 0) for k in range(len(members)))]
    margins: list[list[float]] = [[] for _ in members]
    for intercept, (a, b) in zip(model["intercept"], combinations(range(len(members)), 2), strict=True):
        margin = intercept + part(a, b - 1) + part(b, a)
        margins[a].append(margin)
        margins[b].append(-margin)
    if kernel.get("by_worst_margin"):
        return [min(own) for own in margins]
    return [sum(margin > 0 for margin in own) + sum(own) / (3 * (abs(sum(own)) + 1)) for own in margins]


def ranked_labels(model: dict, scores: list[float]) -> list:
    has_probabilities = model["link"] == "logit"
    numbers = [1 / (1 + math.exp(-score)) for score in scores] if has_probabilities else scores
    ranked = sorted(zip(model["classes"], numbers, strict=True), key=lambda label: -label[1])
    chosen = [label for label, number in ranked if number > model.get("threshold", 0.5 if has_probabilities else 0)]
    return ["|".join(chosen), *(cell for label in ranked[:5] for cell in label)]


def row_features(model: dict, row: dict[str, str]) -> dict[str, float]:
    of = {c["name"]: cell_features(model, c, row[c["name"]].strip()) for c in model["columns"]}
    if kernel := model.get("kernel"):
        of = {name: standardised(kernel, features) for name, features in of.items()}
    features = {name: value for column in of.values() for name, value in column.items()}
    for first, second in model.get("crosses", []):
        for a, x in of[first].items():
            for b, y in of[second].items():
                features[f"{a}*{b}"] = x * y
    return features


def interval(intervals: dict, features: dict[str, float], prediction: float, level: float) -> list[float]:
    low, high = intervals["limits"]
    total = sum(intervals["weights"].get(name, 0) * value for name, value in features.items())
    spread = max(prediction, intervals["floor"]) ** intervals["exponent"] * math.exp(min(max(total, low), high) - low)
    bands = intervals["bands"]
    at = bisect_left([band["prediction"] for band in bands], prediction)
    below, above = bands[max(at - 1, 0)], bands[min(at, len(bands) - 1)]
    share = 0 if below is above else (prediction - below["prediction"]) / (above["prediction"] - below["prediction"])

    def ends(band: dict) -> tuple[float, float]:
        k = int((len(band["sorted"]) + 1) * (1 - level) / 2 + 1e-9)
        return band["sorted"][k - 1], band["sorted"][-k]

    unbounded = [prediction + spread * ((1 - share) * a + share * b) for a, b in zip(ends(below), ends(above), strict=True)]
    return [min(max(end, intervals.get("least", -math.inf)), intervals.get("most", math.inf)) for end in unbounded]


def predict(model: dict, row: dict[str, str], level: float | None) -> list:
    features = row_features(model, row)
    scores = kernel_scores(model, features) if "kernel" in model else [
        intercept + sum(weights.get(name, 0) * value for name, value in features.items()) + shapes_part(model, row, k)
        for k, (intercept, weights) in enumerate(zip(model["intercept"], model["weights"], strict=True))
    ]
    if "offset" in model:
        scores[0] += float(row[model["offset"]])
    if "exposure" in model:
        scores[0] += math.log(float(row[model["exposure"]]))
    if not model["classes"]:
        prediction = math.exp(scores[0]) if model["link"] == "log" else scores[0]
        return [prediction, *(interval(model["intervals"], features, prediction, level) if level else [])]
    if model.get("multi_label"):
        return ranked_labels(model, scores)
    logits = scores
    if calibration := model.get("calibration"):
        logits = [calibration["slope"] * s + offset for s, offset in zip(scores, calibration["offsets"], strict=True)]
    if len(logits) == 1:
        logits = [0] + logits
    odds = [math.exp(logit - max(logits)) for logit in logits]
    numbers = scores if model["link"] == "identity" else [o / sum(odds) for o in odds]
    best = int(numbers[-1] > model["threshold"]) if "threshold" in model else logits.index(max(logits))
    return [model["classes"][best], *numbers]


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as export, open(sys.argv[2], encoding="utf-8", newline="") as data:
        model = json.load(export)
        level = float(sys.argv[3]) if len(sys.argv) > 3 else None
        csv.writer(sys.stdout).writerows(predict(model, row, level) for row in csv.DictReader(data))
