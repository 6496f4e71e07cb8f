#!/usr/bin/env bash
# Runs the bindings' tests on an extension that checks every pointer that Go stores in C memory.
# It is built in a copy of the package, so the ordinary one stays. Arguments replace the selection
# of tests. Run `make test-emulated` first, for gopy's glue and the emulated driver.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r python/trackgraph "$scratch"
rm -f "$scratch/trackgraph/_core.abi3.so"
CPATH=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))') \
  GOEXPERIMENT=cgocheck2 go build -C pybind/_generated -buildmode=c-shared -trimpath \
  -buildvcs=false -o "$scratch/trackgraph/_core.abi3.so"

export PYTHONPATH=$scratch LD_LIBRARY_PATH=$PWD/build/emulator
export TRACKGRAPH_EMULATED=1 TRACKGRAPH_REQUIRE_GPU=1
loaded=$(.venv/bin/python -c 'from trackgraph import _core; print(_core.__file__)')
go version -m "$loaded" | grep -F GOEXPERIMENT=cgocheck2

[ $# -gt 0 ] || set -- python/tests/{bridge/test_{lifetimes,protocols,faults},tracking/test_{simulate,event}}.py
.venv/bin/pytest --quiet -m 'not hardware and not large' "$@"
