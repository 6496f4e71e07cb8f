"""Draw the plot of docs/large-graphs.md from the rows that `run.py strategies --json` wrote."""

from __future__ import annotations

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path


def main() -> None:
    """Plot each algorithm's time against the resident share."""
    import matplotlib.pyplot as plt

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()

    curves = defaultdict(list)
    for row in json.loads(arguments.rows.read_text())["rows"]:
        if match := re.fullmatch(r"(.+), paged, (\d+)% resident", row["job"]):
            curves[match[1]].append((int(match[2]), row["ours"]))
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "trackgraph"}
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for job, points in curves.items():
        axes.plot(*zip(*points, strict=True), marker="o", label=job)
    axes.set(xlabel="Edges on the GPU, %", ylabel="Time, ms", yscale="log", title="kron24")
    axes.set_yticks([1, 10, 100], ["1", "10", "100"])
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(arguments.picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
