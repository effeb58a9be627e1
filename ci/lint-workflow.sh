#!/usr/bin/env bash
# actionlint reads an action only through a workflow that uses it, so this lays both out as in a user's repository.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p .git .github/workflows .kubechurn
cp "$checkout/ci/github-actions.yaml" .github/workflows/
cp "$checkout/action.yml" .kubechurn/
actionlint
