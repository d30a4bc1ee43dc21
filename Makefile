GO ?= go
# The benchmark is a module of its own, so that its dependencies stay out of Hookline's.
MODULES := . bench
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo 0.0.0-dev))
LDFLAGS := -X github.com/hookline-dev/hookline/internal/cli.version=$(VERSION)

LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= $(CURDIR)/.tools/golangci-lint-$(LINT_VERSION)/golangci-lint

export GO MODULES

.PHONY: build test vet lint bench

# Builds ./hookline.
build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)' -o hookline ./cmd/hookline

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

$(GOLANGCI_LINT):
	GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
