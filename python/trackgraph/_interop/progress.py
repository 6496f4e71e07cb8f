"""Progress bars."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable
from typing import TypeVar

from trackgraph._interop import extras

Step = TypeVar("Step")


def with_bar(steps: Iterable[Step], total: int, unit: str, wanted: bool | None) -> Iterable[Step]:
    """Show a bar if it is wanted, and by default if tqdm is installed."""
    if importlib.util.find_spec("tqdm") if wanted is None else wanted:
        # Unlike tqdm.auto, this does not warn in a notebook without widgets.
        steps = extras.require("tqdm", "progress").tqdm(steps, total=total, unit=unit)
    return steps
