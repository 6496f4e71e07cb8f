"""Warnings that point at the user's own line, however deep within the library they arise."""

from __future__ import annotations

import itertools
import sys
import traceback
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning for the innermost frame outside the package."""
    stack = traceback.walk_stack(sys._getframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in stack)
    ours = itertools.takewhile(lambda module: module.startswith("trackgraph."), modules)
    warnings.warn(message, category, stacklevel=1 + len(list(ours)))
