#!/usr/bin/env bash
# Usage: apidiff.sh TOOL@VERSION COMMIT. Lists changes to the public Go API since COMMIT, and fails on incompatible ones.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
module=$(go list -m)

GOBIN=$scratch go install "$1"
mkdir "$scratch/base"
git archive "$2" | tar -x -C "$scratch/base"
(cd "$scratch/base" && "$scratch/apidiff" -m -w "$scratch/base.api" "$module")
"$scratch/apidiff" -m "$scratch/base.api" "$module" 2> >(grep -v '^Ignoring internal package' >&2) | tee "$scratch/changes"
! grep -q '^Incompatible changes' "$scratch/changes"
