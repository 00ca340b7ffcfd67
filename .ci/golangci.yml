version: "2"

run:
  relative-path-mode: gomod
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports run one way: reconcile <- rules <- engine <- store, desk, deliver <- app <- cmd.
    depguard:
      rules:
        vocabulary:
          files: ["${base-path}/reconcile/*.go", "!$test"]
          deny: &no-layers
            - {pkg: reconcile/reconcile/rules, desc: it imports only the vocabulary}
            - {pkg: reconcile/reconcile/engine, desc: it imports only the vocabulary}
            - {pkg: reconcile/store, desc: it imports only the vocabulary}
            - {pkg: reconcile/internal, desc: it imports only the vocabulary}
        readers:
          files: ["${base-path}/sources/**", "${base-path}/ledger/**", "!$test"]
          deny: *no-layers
        rules:
          files: ["${base-path}/reconcile/rules/*.go", "!$test"]
          list-mode: strict # so no file, store or network
          allow: [cmp, encoding/binary, errors, fmt, maps, math, slices, strconv, strings, time,
            github.com/shopspring/decimal, github.com/zeebo/xxh3, reconcile/reconcile$]
        engine:
          files: ["${base-path}/reconcile/engine/**", "!$test"]
          deny:
            - {pkg: reconcile/store, desc: the engine reaches it through an interface}
            - {pkg: reconcile/ledger, desc: the engine reaches it through an interface}
            - {pkg: reconcile/sources, desc: the engine reaches it through an interface}
            - {pkg: reconcile/internal, desc: that imports the engine}
        store:
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - {pkg: reconcile/reconcile/rules, desc: the store has no rule}
            - {pkg: reconcile/internal, desc: that imports the store}
        services:
          files: ["${base-path}/internal/desk/**", "${base-path}/internal/deliver/**", "!$test"]
          deny:
            - {pkg: reconcile/internal/app, desc: that wires the services together}
            - {pkg: reconcile/internal/ops, desc: that imports the app}
        config:
          files: ["${base-path}/internal/config/**", "!$test"]
          deny:
            - {pkg: reconcile/reconcile/engine, desc: the config is plain settings}
            - {pkg: reconcile/store, desc: the config is plain settings}
            - {pkg: reconcile/internal/app, desc: the config is plain settings}
            - {pkg: reconcile/internal/deliver, desc: the config is plain settings}
            - {pkg: reconcile/internal/desk, desc: the config is plain settings}
            - {pkg: reconcile/internal/ops, desc: the config is plain settings}
    errcheck:
      exclude-functions: # messages to a terminal, or to a writer that keeps its error
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred Close or Rollback only tidies up. Check the one that ends a write.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback)\('

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
