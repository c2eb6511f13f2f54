version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      # Each rule lists what a layer may import from this module. A final $ excludes subfolders.
      rules:
        # These know nothing of files, rows or models.
        foundations:
          list-mode: lax
          files: ["**/internal/base/**", "**/internal/kernel/**", "**/internal/penalty/**", "**/loss/*.go", "**/convex/*.go", "!$test"]
          allow:
            - github.com/descent/descent/internal/base/
            - github.com/descent/descent/internal/kernel
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # Files, features and rows know nothing of fitting.
        data:
          list-mode: lax
          files: ["**/internal/read/**", "**/internal/feature/**", "**/internal/matrix/**", "!$test"]
          allow:
            - github.com/descent/descent/internal/base/
            - github.com/descent/descent/internal/feature
            - github.com/descent/descent/internal/kernel
            - github.com/descent/descent/internal/matrix
            - github.com/descent/descent/internal/read/
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # A model is used without the solver.
        model:
          list-mode: lax
          files: ["**/internal/model/**", "**/internal/export/**", "!$test"]
          allow:
            - github.com/descent/descent/dataset
            - github.com/descent/descent/internal/base/
            - github.com/descent/descent/internal/feature
            - github.com/descent/descent/internal/kernel
            - github.com/descent/descent/internal/matrix/block
            - github.com/descent/descent/internal/matrix/gram
            - github.com/descent/descent/internal/model
            - github.com/descent/descent/internal/read/cell
            - github.com/descent/descent/internal/read/records
            - github.com/descent/descent/loss
            - github.com/descent/descent/spec
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # A method sees neither the model, the checkpoint, the disk store nor another method. Nor do the parts that methods share.
        methods:
          list-mode: lax
          files: ["**/internal/solver/*/*.go", "!**/internal/solver/basis/**", "!**/internal/solver/checkpoint/**", "!**/internal/solver/round/**", "!$test"]
          allow:
            - github.com/descent/descent/convex
            - github.com/descent/descent/internal/base/parallel
            - github.com/descent/descent/internal/base/rank
            - github.com/descent/descent/internal/base/text
            - github.com/descent/descent/internal/kernel
            - github.com/descent/descent/internal/matrix$
            - github.com/descent/descent/internal/matrix/columns
            - github.com/descent/descent/internal/matrix/gram
            - github.com/descent/descent/internal/matrix/hessian
            - github.com/descent/descent/internal/matrix/stochastic
            - github.com/descent/descent/internal/penalty
            - github.com/descent/descent/internal/solver/certificate
            - github.com/descent/descent/internal/solver/cg
            - github.com/descent/descent/internal/solver/datafit
            - github.com/descent/descent/internal/solver/linesearch
            - github.com/descent/descent/internal/solver/method
            - github.com/descent/descent/internal/solver/objective
            - github.com/descent/descent/internal/solver/persist
            - github.com/descent/descent/internal/solver/round
            - github.com/descent/descent/loss
            - github.com/descent/descent/spec
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # The solver does not know who calls it.
        solver:
          list-mode: lax
          files: ["**/internal/solver/**", "!$test"]
          allow:
            - github.com/descent/descent/convex
            - github.com/descent/descent/internal/base/
            - github.com/descent/descent/internal/feature
            - github.com/descent/descent/internal/kernel
            - github.com/descent/descent/internal/matrix
            - github.com/descent/descent/internal/model$
            - github.com/descent/descent/internal/penalty
            - github.com/descent/descent/internal/solver
            - github.com/descent/descent/loss
            - github.com/descent/descent/spec
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # Fitting lies under the public package and the interfaces.
        fitting:
          list-mode: lax
          files: ["**/internal/problem/**", "**/internal/fitting/**", "**/internal/tune/**", "**/internal/expand/**", "**/internal/inference/**", "**/internal/stream/**", "!$test"]
          allow:
            - github.com/descent/descent/convex
            - github.com/descent/descent/dataset
            - github.com/descent/descent/internal/base/
            - github.com/descent/descent/internal/feature
            - github.com/descent/descent/internal/expand
            - github.com/descent/descent/internal/fitting
            - github.com/descent/descent/internal/inference
            - github.com/descent/descent/internal/kernel
            - github.com/descent/descent/internal/matrix
            - github.com/descent/descent/internal/model
            - github.com/descent/descent/internal/penalty
            - github.com/descent/descent/internal/problem
            - github.com/descent/descent/internal/read/cell
            - github.com/descent/descent/internal/solver
            - github.com/descent/descent/loss
            - github.com/descent/descent/spec
          deny:
            - {pkg: github.com/descent/descent, desc: see the layers in ARCHITECTURE.md}
        # Only the command line reaches the command line, Spark and the reports.
        interfaces:
          list-mode: lax
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/report/**", "!**/internal/spark/**", "!$test"]
          deny:
            - {pkg: github.com/descent/descent/internal/cli, desc: see the layers in ARCHITECTURE.md}
            - {pkg: github.com/descent/descent/internal/report, desc: see the layers in ARCHITECTURE.md}
            - {pkg: github.com/descent/descent/internal/spark, desc: see the layers in ARCHITECTURE.md}
    errcheck:
      # These writers keep their first error for Flush to return.
      exclude-functions:
        - (*bufio.Writer).Write
        - (*bufio.Writer).WriteByte
        - (*bufio.Writer).WriteString
    revive:
      rules:
        - name: context-as-argument
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      # The assembly generator reads as assembly only with these imported whole.
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
