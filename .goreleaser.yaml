version: 2
project_name: descent

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/descent completion $shell > completions/descent.$shell; done'

builds:
  - main: ./cmd/descent
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/descent/descent/internal/base/build.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, LICENSE, CHANGELOG.md, docs/*, examples/*, completions/*]
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    description: Trains linear models quickly, with a proof of how close each fit is to the optimum.
    homepage: https://github.com/descent/descent
    maintainer: The descent authors
    license: MIT
    section: science
    contents:
      - {src: completions/descent.bash, dst: /usr/share/bash-completion/completions/descent}
      - {src: completions/descent.zsh, dst: /usr/share/zsh/vendor-completions/_descent}
      - {src: completions/descent.fish, dst: /usr/share/fish/vendor_completions.d/descent.fish}
      - {src: LICENSE, dst: /usr/share/doc/descent/copyright}
      - {src: docs/*, dst: /usr/share/doc/descent/}

release:
  github: {owner: descent, name: descent}

changelog:
  disable: true
