# `goreleaser release --snapshot --clean` builds every archive into dist/ and publishes nothing.
version: 2
project_name: mcsgd

builds:
  - main: ./cmd/mcsgd
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, docs/*, examples/*]

checksum:
  name_template: checksums.txt

changelog:
  sort: asc
