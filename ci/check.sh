#!/usr/bin/env bash
# Everything that a change must pass. Needs Go, a C compiler, Node 20 and micromamba, and installs the rest.
set -euo pipefail
cd "$(dirname "$0")/.."
stage() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }

stage tools
. ci/tools.sh

stage "generated code and modules are current"
before=$(git status --porcelain; git diff)
make generate
if [ "$before" != "$(git status --porcelain; git diff)" ]; then
	git status --short
	echo "make generate changed files: commit them" >&2
	exit 1
fi
go mod tidy -diff

stage lint
make lint
ci/lint-workflow.sh

stage build
go build ./...
make build

stage "the released API"
make apidiff BASE=65ed2c8

stage test
KUBECHURN_BROWSER_TEST=1 make test

stage "webhooks, Pods and old views on the newest Kubernetes"
(
	unset KUBEBUILDER_ASSETS KUBECHURN_KUBERNETES_VERSION
	export KUBECHURN_ASSETS_SOURCE=source
	# This builds the API server, so that the build counts against no test's timeout.
	bin/kubechurn doctor
	go test -count=1 -run 'Webhook|APod|Workload|OldView|RealServer' ./internal/harness/{campaign/trial,proxy,spec/render}
)

stage "the built-in suite"
bin/kubechurn run

stage "historic bugs"
make repro

stage examples
ci/examples.sh

stage "a new kubebuilder project"
ci/kubebuilder.sh

stage "installing outside the checkout"
ci/install.sh

stage passed
