"""The hook through which pip builds the extension."""

from __future__ import annotations

import os
import runpy
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ExtensionHook(BuildHookInterface[Any]):
    """Builds the extension, and tags the wheel for every CPython from 3.10 on.

    The tag claims no more than the build host's platform. `make wheel` makes it manylinux. It also
    lists files with the kernels' machine code in TRACKGRAPH_MACHINE_CODE, which the wheel takes in.
    """

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Run before the wheel's files are collected."""
        script = runpy.run_path(str(Path(self.root, "pybind", "build_extension.py")))
        script["build"]()
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"cp310-abi3-{platform}")
        build_data["extra_metadata"].update(script["linked_licences"]())
        for cubin in os.environ.get("TRACKGRAPH_MACHINE_CODE", "").split():
            build_data["force_include"][cubin] = f"trackgraph/_machine_code/{Path(cubin).name}"
