# The .deb. "make package" sets the variables.
name: launchpad
version: ${PACKAGE_VERSION}
version_schema: none
arch: ${PACKAGE_ARCH}
section: net
priority: optional
maintainer: The Launchpad authors
license: Apache-2.0
description: |
  metered inference service for a GPU box
  Runs vLLM, SGLang or llama.cpp, serves coding agents, prices their tokens,
  and holds each client to its limits.
depends:
  - libc6 (>= ${PACKAGE_GLIBC})
  - ca-certificates
  - passwd
  - procps
# For "launchpad engine install", and for the engines' JIT compilers.
recommends:
  - python3-venv
  - python3-dev
  - gcc
  - g++
  - libgomp1
contents:
  - {src: bin/launchpad, dst: /usr/bin/launchpad, file_info: {mode: 0755}}
  - {src: systemd/launchpad.service, dst: /lib/systemd/system/launchpad.service, file_info: &plain {mode: 0644}}
  - {src: dist/completions/bash, dst: /usr/share/bash-completion/completions/launchpad, file_info: *plain}
  - {src: dist/completions/zsh, dst: /usr/share/zsh/vendor-completions/_launchpad, file_info: *plain}
  - {src: dist/completions/fish, dst: /usr/share/fish/vendor_completions.d/launchpad.fish, file_info: *plain}
  - {src: configs/launchpad.yaml, dst: /usr/share/launchpad/, file_info: *plain}
  - {src: configs/grafana-dashboard.json, dst: /usr/share/launchpad/, file_info: *plain}
  - {src: configs/prometheus-alerts.yaml, dst: /usr/share/launchpad/, file_info: *plain}
  - {src: LICENSE, dst: /usr/share/doc/launchpad/copyright, file_info: *plain}
  - {src: "*.md", dst: /usr/share/doc/launchpad/, file_info: *plain}
  - {src: docs/*.md, dst: /usr/share/doc/launchpad/docs/, file_info: *plain}
  - {src: docs/guides/*.md, dst: /usr/share/doc/launchpad/docs/guides/, file_info: *plain}
  - {src: docs/reference/*.md, dst: /usr/share/doc/launchpad/docs/reference/, file_info: *plain}
scripts:
  postinstall: systemd/postinstall.sh
  preremove: systemd/preremove.sh
  postremove: systemd/postremove.sh
