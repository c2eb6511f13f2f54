"""Prints, as CSV, what ONNX Runtime makes of a LIBSVM file or a table with no header."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
inputs = session.get_inputs()
lines = [line for line in Path(sys.argv[2]).read_text().splitlines() if line and not line.startswith("|")]
if inputs[0].name == "features":
    x = np.zeros((len(lines), inputs[0].shape[1]), np.float32)
    for row, line in enumerate(lines):
        for index, value in (pair.split(":") for pair in line.split()[1:]):
            x[row, int(index) - 1] = float(value)
    feed = {"features": x}
else:
    feed = {}
    for tensor in inputs:
        cells = [row[int(tensor.name.removeprefix("column")) - 1] for row in csv.reader(lines)]
        if (length := tensor.shape[1]) > 1:
            feed[tensor.name] = np.array([json.loads(cell) if cell else [np.nan] * length for cell in cells], np.float32)
            continue
        kind = {"tensor(string)": object, "tensor(float)": np.float32, "tensor(double)": np.float64}[tensor.type]
        feed[tensor.name] = np.array([[cell if cell or kind is object else "nan"] for cell in cells]).astype(kind)
outputs = [output.reshape(len(lines), -1).astype(object) for output in session.run(None, feed)]
csv.writer(sys.stdout).writerows(np.hstack(outputs))
