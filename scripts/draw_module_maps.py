"""Draw the picture of the guide to module maps, by running the guide's own samples."""

import re
from pathlib import Path
from typing import Any

guide = Path(__file__).parent.parent / "docs/module-maps.md"
names: dict[str, Any] = {}
for sample in re.findall(r"```python\n(.*?)```", guide.read_text(), re.DOTALL):
    if "figure" not in names and not sample.startswith("# On a GPU"):
        exec(sample, names)
names["figure"].savefig(guide.with_suffix(".png"), dpi=90)
