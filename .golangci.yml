version: "2"
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, revive, testifylint, unconvert, unparam]
  settings:
    # The layers of docs/dev/architecture.md. Go itself keeps internal packages from outsiders.
    depguard:
      rules:
        kernels:
          files: ["**/cuda/**"]
          deny:
            - {pkg: github.com/trackgraph/trackgraph/gocore, desc: the kernels are the lowest layer}
        engine:
          files: ["**/gocore/**"]
          deny:
            - {pkg: github.com/trackgraph/trackgraph/pybind, desc: the engine knows nothing of Python}
        internals:
          files: ["**/gocore/internal/**", "!$test"]
          deny:
            - {pkg: github.com/trackgraph/trackgraph/gocore/ambiguity, desc: shared code knows no algorithm}
            - {pkg: github.com/trackgraph/trackgraph/gocore/graph, desc: shared code knows no algorithm}
            - {pkg: github.com/trackgraph/trackgraph/gocore/hitgraph, desc: shared code knows no algorithm}
            - {pkg: github.com/trackgraph/trackgraph/gocore/matching, desc: shared code knows no algorithm}
            - {pkg: github.com/trackgraph/trackgraph/gocore/track, desc: shared code knows no algorithm}
        algorithms:
          files: ["**/gocore/**", "!**/gocore/internal/**", "!**/gocore/array/**", "!**/gocore/device/**"]
          deny:
            - {pkg: github.com/trackgraph/trackgraph/gocore/internal/driver, desc: reach the GPU through engine}
            - {pkg: github.com/trackgraph/trackgraph/gocore/internal/gpu, desc: reach the GPU through engine}
            - {pkg: github.com/trackgraph/trackgraph/gocore/internal/pager, desc: reach paged rows through csr}
            - {pkg: github.com/trackgraph/trackgraph/gocore/internal/plan, desc: reach paged rows through csr}
        extension:
          files: ["**/pybind/**", "**/gocore/**", "!**/gocore/stored/**"]
          deny:
            - {pkg: github.com/apache/arrow-go/v18/parquet, desc: Parquet would add megabytes to the Python extension}
            - {pkg: github.com/trackgraph/trackgraph/gocore/stored, desc: it links Parquet}
        users:
          files: ["**/pybind/**", "**/examples/**"]
          deny:
            - {pkg: github.com/trackgraph/trackgraph/cuda, desc: use the public packages}
    gocritic:
      # The first objects to reusing a buffer, and the second to code that cgo generates.
      disabled-checks: [appendAssign, dupSubExpr]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/trackgraph/trackgraph]
