VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -X example.com/capline/internal/service/app.Version=$(VERSION)

# scripts/install-tools.sh fills this folder.
export CAPLINE_TOOLS ?= $(HOME)/.cache/capline/tools

.PHONY: help dev demo build test test-integration lint docs bench bench-servers dist image

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: ## Run the whole pipeline in one process, with nothing else installed.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/capline
	bin/capline dev

demo: ## Walk a user from the first impression to the cap.
	go run -ldflags '$(LDFLAGS)' ./cmd/capline demo

build: ## Build every program into bin/.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: ## Run the tests that need only Go.
	go test ./...

test-integration: ## Run the tests on real servers; DIRS=pkg/stream picks some.
	scripts/install-tools.sh kafka valkey kvrocks kubernetes clients browser
	go run ./internal/testing/servers/withkafka scripts/test-integration.sh $(DIRS)

lint: ## Run golangci-lint on all code.
	scripts/install-tools.sh lint
	$(CAPLINE_TOOLS)/bin/golangci-lint run
	cd deploy/image && $(CAPLINE_TOOLS)/bin/golangci-lint run

docs: ## Write docs/settings.md from the programs' flags, and the schemas' fields from the Go types.
	go test ./internal/testing/reference -run Current -update

BENCH ?= .
bench: ## Run the Go benchmarks; BENCH=Name picks some.
	go test -run '^$$' -bench '$(BENCH)' -benchmem -p 1 ./...

bench-servers: ## Time the built programs on real Kafka and Valkey.
	scripts/install-tools.sh kafka valkey kvrocks
	go run ./internal/testing/servers/withkafka go test -tags integration -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m ./test/bench

ARCH ?= $(shell go env GOARCH)
dist: ## Build the image's one static program and its links into dist/bin/; ARCH=arm64 for Arm.
	rm -rf dist/bin
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/bin/capline ./internal/service/multicall
	for name in $(filter-out capline,$(notdir $(wildcard cmd/*))); do ln -s capline dist/bin/$$name; done

IMAGE ?= capline:$(VERSION)
image: dist ## Write dist/capline-image.tar without Docker; IMAGE=registry/name:tag PUSH=true pushes it.
	go run -C deploy/image . -programs '$(CURDIR)/dist/bin' -output '$(CURDIR)/dist/capline-image.tar' \
		-arch $(ARCH) -tag '$(IMAGE)' -push=$(or $(PUSH),false)
