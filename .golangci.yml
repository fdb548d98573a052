version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
    rules:
      # avo is meant to be dot-imported, so that a generator reads as assembly.
      - path: (^|/)_gen/
        linters: [revive]
        text: dot-imports
formatters:
  enable:
    - gofmt
    - goimports
