"""Keeps the pickles of 0.1.0 loadable, which name the private modules of that release."""

from __future__ import annotations

import sys
from collections.abc import Mapping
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


def keep_loadable(public: Mapping[str, Any]) -> None:
    """Make each old name lead to the public class, wherever that is defined today."""
    for module, names in _CLASSES_BY_OLD_MODULE.items():
        _namespace(module).update({name: public[name] for name in names})

    def restore_graph(state: dict[str, Any]) -> Any:
        graph = object.__new__(public["Graph"])
        graph.__setstate__(state)
        return graph

    _namespace("_graphs.graph")["_restore"] = restore_graph


def _namespace(module: str) -> dict[str, Any]:
    """Return the names in a module of the package. One that no longer exists is made anew."""
    name = f"trackgraph.{module}"
    return vars(sys.modules.setdefault(name, ModuleType(name)))
