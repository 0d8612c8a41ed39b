# sudo drops Go's usual directory from PATH.
export PATH := $(PATH):/usr/local/go/bin
# go-nvml's headers warn of their own deprecations.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TOOLS := $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.14.0
SOURCES := go.mod go.sum $(shell find cmd configs engine gpu internal meter pricing quota web -not -name '*_test.go')
WITH_LLAMA = server=$$(command -v llama-server || LAUNCHPAD_STATE_DIR='$(TOOLS)' bin/launchpad engine install llamacpp); \
	PATH="$$PATH$${server:+:$$(dirname "$$server")}"

.PHONY: build run test drill e2e lint generate install uninstall clean

build: bin/launchpad

bin/launchpad: $(SOURCES)
	@command -v go >/dev/null || { echo "Launchpad needs Go 1.26 or later to build: https://go.dev/dl/"; exit 1; }
	go build -ldflags '-s -w -X launchpad/internal/app.Version=$(VERSION)' -o $@ ./cmd/launchpad
	@touch $@

run: bin/launchpad
ifdef CONFIG
	@exec bin/launchpad serve --config '$(CONFIG)'
else
	@LAUNCHPAD_STATE_DIR="$${LAUNCHPAD_STATE_DIR:-$(CURDIR)/.state}" exec bin/launchpad serve
endif

# What cannot be installed here makes the tests that need it skip, or fail in CI.
test: bin/launchpad
	-@$(MAKE) --no-print-directory node_modules
	@$(WITH_LLAMA) sh -xc 'go test -count=1 $(TESTFLAGS) ./...'

# The real Claude Code, Codex and OpenCode.
e2e: bin/launchpad test/agents/node_modules
	@$(WITH_LLAMA) sh -xc 'go test -count=1 -v -tags agents $(TESTFLAGS) ./test/agents'

# Drills break the real binary under load, and print their figures.
drill:
	go test -tags drill -count=1 -timeout 20m -v $(TESTFLAGS) ./test/drill

lint: $(LINT)/golangci-lint node_modules
	go vet -tags agents ./...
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

test/agents/node_modules: test/agents/package-lock.json
	npm ci --prefix test/agents --ignore-scripts --no-audit --no-fund
	@touch $@

# An edited config is kept. With DESTDIR, files are only staged.
install: bin/launchpad
	install -D -m 755 bin/launchpad '$(DESTDIR)$(PREFIX)/bin/launchpad'
	install -d '$(DESTDIR)/etc/systemd/system'
	sed 's|/usr/bin/launchpad|$(PREFIX)/bin/launchpad|' systemd/launchpad.service >'$(DESTDIR)/etc/systemd/system/launchpad.service'
	test -e '$(DESTDIR)/etc/launchpad/launchpad.yaml' || install -D -m 640 configs/launchpad.yaml '$(DESTDIR)/etc/launchpad/launchpad.yaml'
	$(if $(DESTDIR),,sh systemd/postinstall.sh)

# The config and /var/lib/launchpad are kept.
uninstall:
	-$(if $(DESTDIR),,systemctl disable --now launchpad)
	rm -f '$(DESTDIR)$(PREFIX)/bin/launchpad' '$(DESTDIR)/etc/systemd/system/launchpad.service'

clean:
	rm -rf bin dist
