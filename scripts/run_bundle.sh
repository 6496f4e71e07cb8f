#!/usr/bin/env bash
# Runs the unpacked bundle: ./run test | sanitize | bench, with further arguments passed on.
# The host needs Python with NumPy, pyarrow, SciPy, pytest, pytest-xdist, PyTorch and CuPy.
set -euo pipefail
cd "$(dirname "$0")"
[ -d site ] || python3 -m pip install --quiet --no-index --no-deps --target site ./*.whl
export PYTHONPATH=$PWD/site:$PWD/python/tests${PYTHONPATH:+:$PYTHONPATH} TRACKGRAPH_REQUIRE_GPU=1 PYTHONUNBUFFERED=1

task=${1:?test, sanitize or bench}
shift
case $task in
  test)
    for binary in go/*.test; do echo -n "$binary: " && (cd gocore/tests && "../../$binary"); done
    python3 -m pytest -q -m 'gpu and not alone' --numprocesses auto --maxprocesses 8 "$@"
    python3 -m pytest -q -m 'gpu and alone' "$@"
    ;;
  sanitize)
    for tool in memcheck racecheck; do
      python3 -m sanitizer |
        xargs -P "$(nproc)" -n 1 compute-sanitizer --tool "$tool" --error-exitcode 1 python3 -m sanitizer
    done
    ;;
  bench) python3 benchmarks/run.py "$@" ;;
  *) echo "unknown task: $task" >&2 && exit 2 ;;
esac
