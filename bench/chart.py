"""Draws docs/performance.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
SERIES = (("file to model", "#0072b2"), ("fit alone", "#e69f00"))
LEFT, UNIT, ROW = 130, 40, 36  # pixels: before the bars, for each 1x, for each task


def ratios() -> dict[str, list[str]]:
    table = re.search(r"(^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)
    assert table
    return {line.split("|")[1].strip(): re.findall(r"\*\*([\d.]+)×", line) for line in table[0].splitlines()[2:]}


def main() -> None:
    tasks = ratios()
    height = 56 + ROW * len(tasks)
    parts = [f'<rect width="100%" height="100%" fill="white"/><text x="{LEFT}" y="18">Times as fast as the peer:</text>']
    for k, (name, colour) in enumerate(SERIES):
        parts.append(f'<text x="{LEFT + 180 + 100 * k}" y="18" fill="{colour}" font-weight="bold">{name}</text>')
    for row, (task, values) in enumerate(tasks.items()):
        top = 32 + ROW * row
        parts.append(f'<text x="{LEFT - 8}" y="{top + 18}" text-anchor="end">{task}</text>')
        for k, value in enumerate(values):
            width, y = UNIT * float(value), top + 14 * k
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="13" fill="{SERIES[k][1]}"/>'
                         f'<text x="{LEFT + width + 4:.0f}" y="{y + 11}">{value}×</text>')
    parts.append(f'<path d="M{LEFT + UNIT} 28V{height - 22}" stroke="black" stroke-dasharray="3"/>'
                 f'<text x="{LEFT + UNIT}" y="{height - 8}" text-anchor="middle">the peer</text>')
    (DOCS / "performance.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" font-family="sans-serif" font-size="13">\n'
        + "\n".join(parts) + "\n</svg>\n")


if __name__ == "__main__":
    main()
