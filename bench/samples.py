"""Synthetic problems of any number of rows."""

from typing import Any

import numpy as np
import pandas as pd


def target_of(scores: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Each row has twelve scores, of which all but the softmax use the first."""
    score = scores[:, 0]
    if kind == "twelve":
        return np.asarray((2 * scores + rng.gumbel(size=scores.shape)).argmax(1))
    if kind == "two":
        return (2 * score + rng.logistic(size=len(score)) > 0).astype(int)
    if kind == "count":
        return rng.poisson(np.exp(score / 2))
    if kind == "amount":
        return rng.gamma(2, np.exp(score / 2))
    return score + rng.standard_t(5, len(score))


def matrix(rows: int, columns: int, target: str) -> tuple[np.ndarray, np.ndarray]:
    """Each column has a correlation of 0.6 with the last."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(columns, rows))
    for j in range(1, columns):
        x[j] = 0.6 * x[j - 1] + 0.8 * x[j]
    return np.ascontiguousarray(x.T), target_of(x.T @ rng.normal(size=(columns, 12)) / columns**0.5, target, rng)


def table(rows: int, target: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Eight numbers, and six categories of 3 to 96 values."""
    rng = np.random.default_rng(2)
    x, score = matrix(rows, 8, "number")
    frame = pd.DataFrame(x, columns=[f"number{j}" for j in range(8)])
    for j in range(6):
        size = 3 * 2**j
        codes = (size * rng.random(rows) ** 2).astype(int)
        frame[f"kind{j}"] = pd.Categorical.from_codes(codes, [f"k{k}" for k in range(size)])
        score = score + rng.normal(size=size)[codes]
    return frame, target_of(score[:, None] / 3, target, rng)


def texts(rows: int, labels: int, most: int) -> tuple[pd.DataFrame, Any]:
    """Words follow Zipf's law, and each label has 40 that it favours. With `most` above 1, the target is lists."""
    rng = np.random.default_rng(3)
    tags = [np.unique((labels * rng.random(rng.integers(1, most + 1)) ** 2).astype(int)) for _ in range(rows)]
    lines = []
    for own in tags:
        words = np.append((30_000 ** rng.random(25)).astype(int), 100 + 40 * np.repeat(own, 3) + rng.integers(40, size=3 * len(own)))
        lines.append(" ".join(f"w{word}" for word in rng.permutation(words)))
    names = [[f"t{tag}" for tag in own] for own in tags]
    return pd.DataFrame({"text": lines}), names if most > 1 else np.ravel(names)


def vectors(rows: int, length: int) -> tuple[pd.DataFrame, np.ndarray]:
    x, y = matrix(rows, length, "two")
    return pd.DataFrame({"vector": list((x / length**0.5).astype("f4"))}), y
