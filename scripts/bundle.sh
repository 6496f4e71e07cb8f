#!/usr/bin/env bash
# Packs the wheel in dist/, the Go test binaries, the Python tests and the benchmarks into
# bundle/trackgraph-bundle.tar.xz, for a GPU host without Go or a network. Run it by `make bundle`.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=build/trackgraph-bundle
rm -rf "$stage"
mkdir -p "$stage/go" "$stage/python" "$stage/gocore/tests" bundle
go test -c -trimpath -ldflags='-s -w' -o "$stage/go/" ./gocore/... > /dev/null
cp -r dist/*.whl pyproject.toml README.md CHANGELOG.md benchmarks docs notebooks "$stage"
cp -r python/tests "$stage/python"
# The Go tests run two folders down, as in a clone, because some read python/tests/stored.
cp -r gocore/*/testdata "$stage/gocore/tests"
cp scripts/run_bundle.sh "$stage/run"
# The binaries are mostly alike, which a long window exploits.
tar -C build --exclude=__pycache__ -c trackgraph-bundle |
  xz --lzma2=preset=1,dict=192MiB > bundle/trackgraph-bundle.tar.xz
ls -lh bundle/trackgraph-bundle.tar.xz
