VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
APIDIFF   := golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

TEST_TIMEOUT := 60m
# kustomize's Go plugins are never loaded. Support for them keeps the linker from dropping unused code, and doubles its time.
TAGS := -tags kustomize_disable_go_plugin_support

.PHONY: build test test-raced test-plain test-trial-first test-trial-second test-all record repro lint generate dist apidiff

build:
	go build -o bin/kubechurn ./cmd/kubechurn

# The race detector triples a test's cost. So make test uses it on the packages that share state between goroutines, and
# on the in-process suites, which take the whole harness through its steps. The longest packages come first.
RACED := ./scenarios ./harness ./internal/harness/proxy ./fakes ./internal/fakes ./controller ./internal/controller/... \
	./internal/supervise $(addprefix ./internal/harness/,plane/... session/... history/... secret fatal campaign/suite)
TRIAL := ./internal/harness/campaign/trial
PLAIN = ./scenarios $(filter-out $(shell go list $(RACED) $(TRIAL)),$(shell go list ./...))
IN_PROCESS_SUITES := ^(TestReferenceController|TestTheSuiteRunsWithoutGinkgo)$$
# trial's tests take turns on one control plane and mostly wait, so they run in two halves.
HALF_OF_TRIAL := ^TestA[A-Z]
# make lint does the vetting. A program that is built with -race would otherwise sleep for a second as it exits.
GO_TEST = GOGC=400 GORACE=atexit_sleep_ms=0 go test $(TAGS) -vet=off -timeout $(TEST_TIMEOUT)

# doctor fetches the control plane and go list compiles the tests, so that neither starves a live test.
test:
	go run ./cmd/kubechurn doctor
	@go list $(TAGS) -race -export -test -deps $(RACED) >/dev/null
	@go list $(TAGS) -export -test -deps $(PLAIN) $(TRIAL) >/dev/null
	@$(MAKE) --no-print-directory -j4 test-raced test-plain test-trial-first test-trial-second

test-raced:
	$(GO_TEST) -race -p 3 $(RACED)

test-plain:
	@$(GO_TEST) -p 2 -skip '$(IN_PROCESS_SUITES)' $(PLAIN)

test-trial-first:
	$(GO_TEST) -run '$(HALF_OF_TRIAL)' $(TRIAL)

test-trial-second:
	$(GO_TEST) -skip '$(HALF_OF_TRIAL)' $(TRIAL)

test-all: TEST_TIMEOUT := 24h
test-all:
	go run ./cmd/kubechurn doctor
	KUBECHURN_FULL=1 $(GO_TEST) -race -p 2 ./...

# Records the specimens' histories again. ONLY=REGEXP narrows that to some specimens.
record:
	KUBECHURN_FULL=1 go test -race -timeout $(TEST_TIMEOUT) ./scenarios -run 'TestEveryDefectIsCaught/$(ONLY)' -record

repro:
	go build -race -o bin/kubechurn-race ./cmd/kubechurn
	bin/kubechurn-race repro

lint:
	golangci-lint run

generate:
	go generate ./...

dist:
	@set -e; for platform in $(PLATFORMS); do \
		name=kubechurn-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		echo dist/$$name.tar.gz; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath \
			-ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/kubechurn ./cmd/kubechurn; \
		cp LICENSE README.md dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done

# make apidiff BASE=COMMIT fails if the public Go API has changed incompatibly since that commit.
apidiff:
	@test -n "$(BASE)" || { echo 'usage: make apidiff BASE=COMMIT' >&2; exit 2; }
	ci/apidiff.sh $(APIDIFF) $(BASE)
