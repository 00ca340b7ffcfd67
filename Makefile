PACKAGES ?= ./...
TESTFLAGS ?=

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/reconcile ./cmd/reconcile

# All packages share one throwaway PostgreSQL, or the server at TEST_DATABASE_URL.
test:
	go run ./internal/pgtest/withpg go test $(TESTFLAGS) $(PACKAGES)

# .ci/run names the version of golangci-lint, and how to install it.
lint:
	go vet $(PACKAGES)
	golangci-lint run --config .ci/golangci.yml $(PACKAGES)
