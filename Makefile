# sudo drops Go's usual directory from PATH.
export PATH := $(PATH):/usr/local/go/bin
# go-nvml's headers warn of their own deprecations.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations

PREFIX ?= /usr/local
# The last tag, the commits since and the hash, in a form that dpkg sorts in order.
VERSION ?= $(shell { git describe --tags --match 'v[0-9]*' || git describe --always --exclude '*' | sed "s/^/v0.0.0-$$(git rev-list --count HEAD)-g/"; } 2>/dev/null \
	| sed 's/^v//; s/-\([0-9]*\)-g/+\1.g/; s/-/~/g' | grep . || echo 0.0.0)
TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.14.0
NFPM := $(TOOLS)/nfpm-v2.48.0
# The tags leave out unused parts of libraries, which would be much of the binary and of idle memory.
# Any use of text/template, such as gRPC's debug pages, makes the linker keep every exported method.
# They are in a file because the tests' harness builds with them too.
TAGS := $(shell cat build-tags.txt)
SOURCES := build-tags.txt go.mod go.sum $(shell find cmd configs engine gpu internal meter pricing quota web -not -name '*_test.go')
WITH_LLAMA = server=$$(command -v llama-server || LAUNCHPAD_STATE_DIR='$(TOOLS)' bin/launchpad engine install llamacpp); \
	PATH="$$PATH$${server:+:$$(dirname "$$server")}"

.PHONY: build client run test drill bench e2e lint generate install uninstall package clean

build: bin/launchpad

bin/launchpad: $(SOURCES)
	@command -v go >/dev/null || { echo "Launchpad needs Go 1.26 or later to build: https://go.dev/dl/"; exit 1; }
	go build -tags $(TAGS) -ldflags '-s -w -X launchpad/internal/app.Version=$(VERSION)' -o $@ ./cmd/launchpad
	@touch $@

# The commands for developers' laptops.
CLIENT_SYSTEMS ?= darwin/arm64 darwin/amd64 windows/amd64 windows/arm64 linux/amd64 linux/arm64
client:
	for system in $(CLIENT_SYSTEMS); do export CGO_ENABLED=0 GOOS=$${system%/*} GOARCH=$${system#*/}; \
		go build -ldflags '-s -w -X main.version=$(VERSION)' -o "dist/client/$$GOOS-$$GOARCH/launchpad$$(go env GOEXE)" ./cmd/launchpad-client || exit; done

run: bin/launchpad
ifdef CONFIG
	@exec bin/launchpad serve --config '$(CONFIG)'
else
	@LAUNCHPAD_STATE_DIR="$${LAUNCHPAD_STATE_DIR:-$(CURDIR)/.state}" exec bin/launchpad serve
endif

# What cannot be installed here makes the tests that need it skip, or fail in CI.
# The harness gives the daemon the race detector too. With RACE= the tests run without it, which is quicker.
# The last line runs what the race detector leaves out. Many tests only wait, so more of them run at once than there are cores.
RACE ?= -race
test: bin/launchpad
	-@$(MAKE) --no-print-directory node_modules
	@$(WITH_LLAMA) sh -xc 'go test $(RACE) -tags $(TAGS) -count=1 -parallel 6 -timeout 20m $(TESTFLAGS) ./...'
	go test -tags $(TAGS) -count=1 -run Garbage ./internal/gateway/stage/optimize

# The real Claude Code, Codex, OpenCode and SDKs; the real vLLM, Ollama and llama-server; and real outside services.
# As root, it also upgrades the package under systemd, in a container. Last comes each console page's accessibility.
# VLLM and OLLAMA name the folders of installations that you already have.
VLLM ?= $(TOOLS)/vllm-nogpu-0.36.0
OLLAMA ?= $(TOOLS)/ollama-0.24.0
MAILPIT := $(TOOLS)/mailpit-1.30.1
OTELCOL := $(TOOLS)/otelcol
e2e: package node_modules test/agents/node_modules test/services/node_modules test/agents/.venv $(VLLM)/bin/vllm $(OLLAMA)/bin/ollama $(MAILPIT)/bin/mailpit $(OTELCOL)/otelcol
	@PATH='$(OTELCOL):$(VLLM)/bin:$(OLLAMA)/bin:$(MAILPIT)/bin':"$$PATH"; $(WITH_LLAMA) sh -xc 'go test -count=1 -v -p 1 -timeout 30m -tags agents,$(TAGS) $(TESTFLAGS) ./test/agents ./test/engines ./test/services'
	@$(WITH_LLAMA) sh -xc 'go test -count=1 -timeout 20m -tags $(TAGS) $(TESTFLAGS) ./test/browser -looks'

# This takes about 8 GB. The plugin is copied because pip builds it in place, and the tests run it from the repository.
$(VLLM)/bin/vllm:
	python3 -m venv '$(VLLM)'
	cp -rT test/engines/vllm-nogpu '$(VLLM)/plugin'
	'$(VLLM)/bin/pip' install --quiet --no-compile '$(VLLM)/plugin' || { rm -f $@; exit 1; }

$(OLLAMA)/bin/ollama:
	micromamba create --yes --quiet --prefix '$(OLLAMA)' --override-channels --channel conda-forge 'ollama=0.24.0=cpu*'

$(MAILPIT)/bin/mailpit:
	micromamba create --yes --quiet --prefix '$(MAILPIT)' --override-channels --channel conda-forge mailpit=1.30.1

$(OTELCOL)/otelcol: $(wildcard test/services/collector/*)
	go build -C test/services/collector -o '$@'

# Drills break the real binary under load, and print their figures.
drill: bin/launchpad
	@$(WITH_LLAMA) sh -xc 'go test -tags drill,$(TAGS) -count=1 -timeout 40m -v $(TESTFLAGS) ./test/drill'

# BENCH picks benchmarks by name. nginx is the floor, and litellm joins in if it is on PATH.
bench: bin/launchpad
	@$(WITH_LLAMA):/usr/sbin sh -xc 'go test -tags $(TAGS) -run "^$$" -bench "$(or $(BENCH),.)" -benchtime 200ms -timeout 60m ./test/bench'

lint: $(LINT)/golangci-lint node_modules
	go vet -tags agents,drill,$(TAGS) ./...
	'$(LINT)/golangci-lint' run
	npx tsc
	go tool templ generate -check

generate:
	go tool templ generate

$(LINT)/golangci-lint:
	GOBIN='$(LINT)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.14.0

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

test/agents/.venv: test/agents/sdks/requirements.txt
	python3 -m venv $@
	$@/bin/pip install --quiet --requirement $< || { rm -rf $@; exit 1; }
	@touch $@

test/agents/node_modules: test/agents/package-lock.json
	npm ci --prefix test/agents --ignore-scripts --no-audit --no-fund
	@touch $@

test/services/node_modules: test/services/package-lock.json
	npm ci --prefix test/services --ignore-scripts --no-audit --no-fund
	@touch $@

install: bin/launchpad
	DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' systemd/install.sh

uninstall:
	DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' systemd/install.sh remove

package: export PACKAGE_VERSION = $(VERSION)
package: export PACKAGE_ARCH = $(shell go env GOARCH)
package: bin/launchpad $(NFPM)/nfpm
	rm -rf dist && mkdir -p dist/completions
	for shell in bash zsh fish; do bin/launchpad completion $$shell >dist/completions/$$shell || exit; done
	PACKAGE_GLIBC=$$(objdump -T bin/launchpad | grep -o 'GLIBC_[0-9.]*' | cut -d_ -f2 | sort -V | tail -1) \
		'$(NFPM)/nfpm' package --config systemd/nfpm.yaml --packager deb --target dist/
	tar --create --gzip --file "dist/launchpad_$${PACKAGE_VERSION}_linux_$${PACKAGE_ARCH}.tar.gz" --owner=0 --group=0 --mode=go=rX \
		--transform "s,^dist/,,;s,^,launchpad-$$PACKAGE_VERSION/," \
		bin/launchpad dist/completions systemd/*.service systemd/*.sh configs/launchpad.yaml configs/grafana-* configs/prometheus-* docs LICENSE *.md
	rm -r dist/completions

$(NFPM)/nfpm:
	GOBIN='$(NFPM)' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

clean:
	rm -rf bin dist
