PACKAGES ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?=
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# With no cgo, one binary runs on any system of its kind.
BUILD = CGO_ENABLED=0 go build -trimpath
STAMP = -X main.version=$(VERSION)
WITH_POSTGRES = go run ./internal/testkit/pgtest/withpg

.PHONY: build test soak bench pgo lint install dist clean

build:
	$(BUILD) -ldflags '$(STAMP)' -o bin/reconcile ./cmd/reconcile

# All packages share one throwaway PostgreSQL, or the server at TEST_DATABASE_URL.
test:
	$(WITH_POSTGRES) go test -skip Soak $(TESTFLAGS) $(PACKAGES)

soak:
	SOAK=1 $(WITH_POSTGRES) go test -run Soak -count=1 -timeout=4h $(TESTFLAGS) $(PACKAGES)

bench: build
	go run ./internal/testkit/bench $(BENCHFLAGS)

# The compiler optimises by this profile. Renew it after changing the hot path.
pgo:
	go test -trimpath -o bin/app.test -run '^$$' -bench Nights -benchtime 2x -cpuprofile cmd/reconcile/default.pgo ./internal/app

# .ci/run names the version of golangci-lint, and how to install it.
lint:
	go vet $(PACKAGES)
	golangci-lint run --config .ci/golangci.yml $(PACKAGES)

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/reconcile "$(DESTDIR)$(PREFIX)/bin/reconcile"

# Each archive holds one folder, with the binary and the manual.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name="reconcile_$(VERSION)_$$platform"; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(BUILD) -ldflags '-s -w $(STAMP)' -o "dist/$$name/reconcile" ./cmd/reconcile; \
		cp -R docs $(wildcard README.md CHANGELOG.md) "dist/$$name/"; \
		tar -C dist -czf "dist/$$name.tar.gz" "$$name"; \
		rm -r "dist/$$name"; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist
