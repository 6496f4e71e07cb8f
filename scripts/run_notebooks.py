"""Run the notebooks and store them with their outputs, so that they can be read without running."""

import base64
import io
import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat
from PIL import Image

# Coarse pictures keep the repository small.
SMALL_FIGURES = "--InlineBackend.rc={'figure.dpi': 64}"


def with_few_colours(png: str) -> str:
    """Return a picture, in base 64, in a fraction of its size."""
    picture, smaller = Image.open(io.BytesIO(base64.b64decode(png))), io.BytesIO()
    picture.quantize(48).save(smaller, "png", optimize=True)
    return base64.b64encode(smaller.getvalue()).decode()


def run(path: Path) -> None:
    """Replace a notebook's outputs, leaving out progress bars and what changes from run to run."""
    notebook = nbformat.read(path, as_version=4)
    metadata = dict(notebook.metadata)
    with tempfile.TemporaryDirectory() as folder:
        nbclient.execute(notebook, folder, record_timing=False, extra_arguments=[SMALL_FIGURES])
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for data in (output.get("data", {}) for output in cell.outputs):
                if "image/png" in data:
                    data["image/png"] = with_few_colours(data["image/png"])
    notebook.metadata = nbformat.from_dict(metadata)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        run(Path(name))
