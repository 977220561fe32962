version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
  settings:
    misspell:
      locale: UK
      ignore-rules: # names that are not ours
        - airplane # a class of CIFAR-10
        - center # a method of gonum's canvas
        - color
        - factorize # a method of gonum's decompositions
        - gray
        - materialize # a method of Gorgonia's tensors
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings # staticcheck has the same check, and tells its cases apart
          disabled: true
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # An error may start with the name of a field or a builder, as in "Dense: ...".
      - linters: [staticcheck]
        text: "ST1005: error strings should not be capitalized"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
