#!/usr/bin/env bash
# Runs the Go tests and the aarch64 wheel in dist/ under qemu-user, which must be on the PATH. Go
# fuses multiplications and additions on Arm, so this shows that the exact answers do not change.
set -euo pipefail
cd "$(dirname "$0")/.."

qemu=$(command -v qemu-aarch64-static || command -v qemu-aarch64)
GOARCH=arm64 CGO_ENABLED=0 go test -exec "$qemu" -timeout 30m ./gocore/...

root=$PWD/.tools/arm
[ -d "$root" ] || CONDA_OVERRIDE_GLIBC=2.28 micromamba create --quiet --yes --prefix "$root" \
  --channel conda-forge --platform linux-aarch64 python=3.12 sysroot_linux-aarch64=2.28
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT
.venv/bin/pip install --quiet --target "$site" --python-version 3.12 --only-binary :all: \
  --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 dist/*_aarch64.whl pytest

export PYTHONPATH=$site:python/tests
arm=("$qemu" -L "$root/aarch64-conda-linux-gnu/sysroot" "$root/bin/python3.12")
"${arm[@]}" scripts/demo.py
"${arm[@]}" -m pytest -q -m "not gpu" -p no:cacheprovider python/tests/release/test_same_answers.py
