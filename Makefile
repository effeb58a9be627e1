VERSION   ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
APIDIFF   := golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

TEST_TIMEOUT := 60m

.PHONY: build test test-all record repro lint generate dist apidiff

build:
	go build -o bin/kubechurn ./cmd/kubechurn

# doctor fetches the control plane first, so that a first run's download or build counts against no test's timeout.
# go list compiles the tests, so that no compiler starves a live test.
# The live tests mostly wait, so four packages run at once, and the longest start first. make lint does the vetting.
test:
	go run ./cmd/kubechurn doctor
	go list -race -export -test -deps ./... >/dev/null
	go test -race -vet=off -p 4 -timeout $(TEST_TIMEOUT) ./scenarios ./internal/harness/campaign/trial ./...

test-all:
	KUBECHURN_FULL=1 $(MAKE) test TEST_TIMEOUT=24h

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
