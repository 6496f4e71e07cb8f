version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, intrange, misspell, nilerr, revive, testifylint, unconvert, unparam]
  settings:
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
