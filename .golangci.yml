version: "2"

run:
  build-tags: [integration]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - fatcontext
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports go one way: pkg <- engine <- kafka <- ops <- service. Tests may import anything.
    depguard:
      rules:
        libraries:
          files: ["${config-path}/pkg/**", "${config-path}/internal/support/**", "!${config-path}/pkg/tracker/*", "!${config-path}/pkg/exposure/*", "!$test"]
          deny:
            - { pkg: example.com/capline/internal/engine, desc: "only pkg/tracker and pkg/exposure wrap the engine" }
        below-kafka:
          files: ["${config-path}/pkg/**", "${config-path}/internal/support/**", "${config-path}/internal/engine/**", "!$test"]
          deny:
            - { pkg: example.com/capline/internal/kafka, desc: "imports go one way" }
            - { pkg: example.com/capline/internal/ops, desc: "imports go one way" }
            - { pkg: example.com/capline/internal/service, desc: "imports go one way" }
            - { pkg: github.com/alecthomas/kong, desc: "flags belong to the services" }
        engine:
          files: ["${config-path}/internal/engine/**", "!$test"]
          deny:
            - { pkg: example.com/capline/pkg/stream, desc: "the engine knows no Kafka" }
            - { pkg: github.com/twmb/franz-go, desc: "the engine knows no Kafka" }
            - { pkg: net/http, desc: "the engine knows no HTTP" }
        kafka:
          files: ["${config-path}/internal/kafka/**", "!$test"]
          deny:
            - { pkg: example.com/capline/internal/ops, desc: "imports go one way" }
            - { pkg: example.com/capline/internal/service, desc: "imports go one way" }
        ops:
          files: ["${config-path}/internal/ops/**", "!$test"]
          deny:
            - { pkg: example.com/capline/internal/service, desc: "imports go one way" }
        testing:
          files: ["$all", "!${config-path}/internal/testing/**", "!$test"]
          deny:
            - { pkg: example.com/capline/internal/testing, desc: "only tests import it" }
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: dot-imports
        - name: early-return
        - name: error-return
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: unexported-return
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling # Close, Flush, os.Remove and printing
    rules:
      # In a program's own packages, a name that explains itself needs no comment.
      - path: ^(internal|cmd|test|examples)/
        linters: [revive]
        text: "^exported:"
      # A rejection is a verdict on a record, and is named as the docs and dead letters name it.
      - path: ^pkg/event/
        linters: [errname]
        text: "`Rejection`"
      # Table tests are long and alike by nature.
      - path: _test\.go$
        linters: [dupl, gocognit, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [example.com/capline]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
