#!/usr/bin/env bash
# Uses the committed code as someone without the checkout would: through go install, from a release archive,
# and as a dependency of another module.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD module=$(go list -m) commit=$(git rev-parse HEAD) platform=$(go env GOOS)/$(go env GOARCH)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

make dist VERSION=check PLATFORMS="$platform"
cd "$scratch"
tar -xzf "$checkout/dist/kubechurn-check-${platform/\//-}.tar.gz"
./kubechurn-check-*/kubechurn run "${@:-unlabel-relabel}"

# The module is not published at its address, so git is pointed at the checkout.
export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$checkout.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
GOBIN=$scratch/bin go install "$module/cmd/kubechurn@$commit"
bin/kubechurn run "${@:-unlabel-relabel}"

cp -r "$checkout/ci/testdata/consumer" .
cd consumer
go mod init example.com/consumer
go get "$module/harness@$commit" "$module/scenarios@$commit"
go test -mod=mod -count=1 .
