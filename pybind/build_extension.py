"""Build the extension module: ``python pybind/build_extension.py [OUTPUT]``.

``gopy build`` links libpython, which ties a wheel to one interpreter. So gopy only generates the
glue here, and that is edited to fit Python's limited API before Go compiles it.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GENERATED = ROOT / "pybind" / "_generated"
PACKAGE = "github.com/trackgraph/trackgraph/pybind"
EXTENSION = ROOT / "python" / "trackgraph" / "_core.abi3.so"
CFLAGS = "-DPy_LIMITED_API=0x030A0000 -Werror=implicit-function-declaration -std=gnu17"
CGO_FLAGS = f"#cgo CFLAGS: {CFLAGS}\n#cgo LDFLAGS: -lm"


def build(output: Path = EXTENSION) -> None:
    """Generate, edit and compile the bindings."""
    _require_tools()
    shutil.rmtree(GENERATED, ignore_errors=True)
    # gopy carries on after compile errors.
    _run("go", "build", PACKAGE, for_target=True)
    options = [f"-vm={sys.executable}", f"-output={GENERATED}", "-name=core", "-no-make"]
    _run("go", "tool", "gopy", "gen", *options, PACKAGE)

    _edit(
        GENERATED / "core.go",
        (r"#cgo CFLAGS:.*\n#cgo LDFLAGS:.*", f"{CGO_FLAGS}\n#include <stdlib.h>"),
        (r"(?s)func complex64PyToGo.*?\n}\n", ""),
        (r"(?s)func complex128PyToGo.*?\n}\n", ""),
        (r"(?s)static inline int gopy_method_check.*?\n}\n", ""),
    )
    _run("go", "tool", "goimports", "-w", "core.go", cwd=GENERATED)
    _run(sys.executable, "build.py", cwd=GENERATED)
    _edit(
        GENERATED / "core.c",
        (r"typedef PyAsyncMethods\* cmpfunc;", ""),
        (
            r'#include "core_go.h"',
            '#include <stdlib.h>\n#include <string.h>\n#include "_cgo_export.h"\n'
            '#include "../fork_guard.h"\n#include "../fp_traps.h"',
        ),
        (r"(retval = pybind_\w+\(.*\));", r"RETURN_IF_DEAD(); WITHOUT_TRAPS(\1);"),
        (
            r"(MOD_INIT\(_core\)\n\{)",
            r"\1 restore_traps(&traps_of_importer); guard_against_forks();",
        ),
    )
    library = GENERATED / "core.so"
    flags = ["-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -extldflags=-s"]
    _run("go", "build", *flags, "-o", str(library), ".", cwd=GENERATED, for_target=True)
    # A new file, because overwriting a loaded library crashes the process that has it.
    output.unlink(missing_ok=True)
    shutil.move(library, output)


def linked_licences() -> dict[str, str]:
    """Return the licence files of the Go code that `build` linked, with their names in a wheel."""
    template = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}"
    modules = _run("go", "list", "-deps", "-buildvcs=false", "-f", template, cwd=GENERATED)
    folders = dict(line.split(" ", 1) for line in modules.splitlines())
    folders["go"] = _run("go", "env", "GOROOT").strip()
    return {
        str(path): f"licenses/{module}/{path.name}"
        for module, folder in folders.items()
        for path in Path(folder).iterdir()
        if re.match("LICEN[CS]E|NOTICE", path.name)
    }


def _require_tools() -> None:
    if not shutil.which("go"):
        raise SystemExit(
            "Building trackgraph needs Go 1.26 or later, and `go` is not on PATH. "
            "Install it from https://go.dev/dl/ and try again."
        )
    compiler = subprocess.check_output(["go", "env", "CC"], cwd=ROOT, text=True).split()[0]
    if not shutil.which(compiler):
        raise SystemExit(
            f"Building trackgraph needs a C compiler, and `{compiler}` is not on PATH. "
            "Install gcc or clang, or name yours in the variable CC."
        )
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise SystemExit(
            "Building trackgraph needs Python's C headers. Install python3-dev or python3-devel."
        )


def _run(*command: str, cwd: Path = ROOT, for_target: bool = False) -> str:
    include = os.pathsep.join(filter(None, [sysconfig.get_path("include"), os.getenv("CPATH")]))
    environment = {**os.environ, "CGO_ENABLED": "1", "CPATH": include}
    if not for_target and environment.pop("GOARCH", ""):
        # The generators run on this machine, even if the extension is for another.
        environment["CC"] = environment.get("CC_FOR_BUILD", "")
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"`{' '.join(command)}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _edit(path: Path, *edits: tuple[str, str]) -> None:
    text = path.read_text()
    for pattern, replacement in edits:
        text, matches = re.subn(pattern, replacement, text)
        if not matches:
            raise SystemExit(f"gopy's {path.name} has changed: nothing matches {pattern!r}")
    path.write_text(text)


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
