#!/usr/bin/env bash
# Installs the committed tree as users would, outside the checkout: from a git URL, from a wheel,
# and as a dependency of another Go module.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
make wheel
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for source in "git+file://$checkout" "$checkout"/dist/*.whl; do
  python3 -m venv --clear venv
  venv/bin/pip install --quiet --disable-pip-version-check "$source"
  venv/bin/python -I "$checkout/scripts/demo.py"
done

go mod init example.org/consumer
go mod edit -replace "github.com/trackgraph/trackgraph=$checkout"
awk '/^```go$/ { inside = 1; next } inside && /^```$/ { exit } inside' "$checkout/docs/go.md" > main.go
go mod tidy
for cgo in 1 0; do
  CGO_ENABLED=$cgo go run . | grep -Fx '[[0 1 3]]'
done
