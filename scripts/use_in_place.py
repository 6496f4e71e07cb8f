"""Make the package in this clone importable, with its entry points, without building a wheel."""

import site
from pathlib import Path

try:
    import tomllib
except ModuleNotFoundError:  # Python 3.10
    from pip._vendor import tomli as tomllib

root, packages = Path(__file__).resolve().parent.parent, Path(site.getsitepackages()[0])
(packages / "trackgraph.pth").write_text(f"{root / 'python'}\n")
groups = tomllib.loads((root / "pyproject.toml").read_text())["project"]["entry-points"]
record = packages / "trackgraph_in_place-0.dist-info"
record.mkdir(exist_ok=True)
(record / "METADATA").write_text("Metadata-Version: 2.1\nName: trackgraph-in-place\nVersion: 0\n")
(record / "entry_points.txt").write_text(
    "".join(f"[{group}]\ntrackgraph = {points['trackgraph']}\n" for group, points in groups.items())
)
