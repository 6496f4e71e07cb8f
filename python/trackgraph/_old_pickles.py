"""Keeps the pickles of 0.1.0 loadable, which name the private modules of that release."""

from __future__ import annotations

import sys
from functools import partial
from types import ModuleType
from typing import Any

_CLASSES_BY_OLD_MODULE = {
    "_ambiguity": ["Resolution"],
    "_devices": ["Device", "MemoryUsage"],
    "_event": ["Event"],
    "_folder": ["FolderRun"],
    "_graphs.partition": ["EdgePartition"],
    "_graphs.results": ["Components", "Paths", "Ranks", "Transfers"],
    "_report": ["Report"],
    "_table": ["Table"],
    "_tracks": ["Tracks"],
}


def keep_loadable(package: ModuleType) -> None:
    """Make each old name lead to the public class, wherever that is defined today."""

    def find(names: list[str], name: str) -> Any:
        if name not in names:
            raise AttributeError(name)
        return getattr(package, name)

    # Some of the classes are not imported until they are asked for.
    for module, names in _CLASSES_BY_OLD_MODULE.items():
        _namespace(module)["__getattr__"] = partial(find, names)

    def restore_graph(state: dict[str, Any]) -> Any:
        graph = object.__new__(package.Graph)
        graph.__setstate__(state)
        return graph

    _namespace("_graphs.graph")["_restore"] = restore_graph


def _namespace(module: str) -> dict[str, Any]:
    """Return the names in a module of the package. One that no longer exists is made anew."""
    name = f"trackgraph.{module}"
    return vars(sys.modules.setdefault(name, ModuleType(name)))
