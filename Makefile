GO ?= go
# The benchmark is a module of its own, so that its dependencies stay out of Hookline's.
MODULES := . bench
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo 0.0.0-dev))
BINARY := hookline
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
LDFLAGS := -s -w -X github.com/hookline-dev/hookline/internal/cli.version=$(VERSION)

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)/golangci-lint

export GO MODULES

.PHONY: build test vet lint bench chaos dist dist-check

# Builds ./hookline.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)' -o '$(BINARY)' ./cmd/hookline

# Runs every test with the race detector. ARGS goes to go test: make test ARGS='-run Breaker'
test:
	@scripts/test.sh $(ARGS)

vet:
	@for module in $(MODULES); do $(GO) vet -C $$module ./... || exit; done

lint: $(GOLANGCI_LINT)
	@for module in $(MODULES); do (cd $$module && '$(GOLANGCI_LINT)' run --config '$(CURDIR)/.golangci.yml') || exit; done

# Measures Hookline beside a bare relay. make bench ARGS=-help lists the flags and the workloads.
bench:
	$(GO) build -C bench -o ../.tools/bench .
	@.tools/bench $(ARGS)

# Counts what is lost and repeated while servers and their database fail under load. It takes a few minutes. Linux only.
chaos:
	@$(GO) run ./internal/testpg/withpg $(GO) test -C e2e/chaos -count=1 -timeout 15m -rounds 3

# Builds the release archives and Debian packages into dist/.
dist:
	@VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' scripts/dist.sh

# Tries what make dist built, and an install from a clone. Linux only.
dist-check:
	@VERSION='$(VERSION)' scripts/dist-check.sh

$(GOLANGCI_LINT):
	GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
