# Binaries and the packaged chart. The image comes from the Dockerfile.
version: 2
project_name: towline

before:
  hooks:
    - helm package charts/towline --version {{ .Version }} --app-version v{{ .Version }} --destination bin

builds:
  - main: ./cmd/towline
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [timetzdata]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: bin/towline-{{ .Version }}.tgz

release:
  draft: true
  extra_files:
    - glob: bin/towline-{{ .Version }}.tgz
