version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions:
        # These fail only when the client has gone, or after an error that is already being reported.
        - (net/http.ResponseWriter).Write
        - (github.com/hookline-dev/hookline/internal/testserver.Answer).Refused
        - (*database/sql.Tx).Rollback
        - (github.com/jackc/pgx/v5.Tx).Rollback
    gocritic:
      disabled-checks: [ifElseChain]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    # Imports point one way: each layer is denied those above it. Tests and internal/test* may import anything.
    depguard:
      rules:
        product:
          files: ["$all", "!$test", "!**/internal/test*/**", "!**/internal/*/*test/**", "!**/bench/**", "!**/e2e/**"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/test, desc: is for tests}
        server:
          files: ["**/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
        doors:
          files: ["**/internal/api/**", "**/internal/portal/**", "!$test", "!**/internal/*/*test/**"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
        manage:
          files: ["**/internal/manage/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
        workers:
          files: ["**/internal/dispatch/**", "**/internal/jobs/**", "**/internal/outbox/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/manage, desc: is a layer above}
        notify:
          files: ["**/internal/notify/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/manage, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/dispatch, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/jobs, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/outbox, desc: is a layer above}
        publish:
          files: ["**/internal/publish/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/manage, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/dispatch, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/jobs, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/outbox, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/notify, desc: is a layer above}
        io:
          files: ["**/internal/store/**", "**/internal/egress/**", "!$test", "!**/internal/*/*test/**"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/manage, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/dispatch, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/jobs, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/outbox, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/notify, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/publish, desc: is a layer above}
        rules:
          files: ["**/internal/seal/**", "**/internal/webhook/**", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal/cli, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/server, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/api, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/portal, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/manage, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/dispatch, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/jobs, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/outbox, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/notify, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/publish, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/store, desc: is a layer above}
            - {pkg: github.com/hookline-dev/hookline/internal/egress, desc: is a layer above}
        public:
          files: ["**/signature/*.go", "**/wire/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        client:
          files: ["**/client/*.go", "!$test"]
          deny:
            - {pkg: github.com/hookline-dev/hookline/internal, desc: the client is public}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hookline-dev/hookline]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
