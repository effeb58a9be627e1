#!/usr/bin/env bash
# Runs each example under one scenario of each theme, or with KUBECHURN_FULL=1 under the whole suite, and sees each planted bug caught.
# Needs bin/kubechurn and Node. With KUBECHURN_CONFORMANCE, it also runs the kube-controller-manager on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

focus='^(unlabel-relabel|delete-recreate|churn-unique-names|update-work|damage-result|same-name|bystander-forbidden|outage-cluster-wide|write-outage|watches-expire|leave-during-gap|work-while-down|restart)$'
[ "${KUBECHURN_FULL:-}" != 1 ] || focus=.

# These subjects are light, so their scenarios mostly wait.
run() { bin/kubechurn run --subject "examples/$1/kubechurn.yaml" --out "kubechurn-out/$1" --parallel 5 --focus "$focus"; }

catches() {
	local example=$1 scenario=$2 check=$3 out=kubechurn-out/$1-planted status=0
	PLANTED_BUG=1 bin/kubechurn run "$scenario" --subject "examples/$example/kubechurn.yaml" --out "$out" || status=$?
	if [ "$status" != 1 ] || ! grep -q "\"check\": \"$check\"" "$out/report.json"; then
		echo "the planted bug in $example was not reported as $check (exit status $status)" >&2
		exit 1
	fi
}

# side_by_side runs two commands at once, since scenarios spend much of their time waiting.
# It prints the output of the second after that of the first, and fails if either does.
side_by_side() {
	local log second status=0
	log=$(mktemp)
	eval "$2" >"$log" 2>&1 &
	second=$!
	(eval "$1") || status=$?
	wait "$second" || status=$?
	cat "$log"
	rm "$log"
	return "$status"
}

go build -o examples/operator/bin/operator ./examples/operator
side_by_side "run operator" "catches operator unlabel-relabel watch-leak"

(cd examples/typescript && npm ci --no-audit --no-fund && npm run build)
side_by_side "run typescript" "catches typescript watches-end duplicate-watch"

[ -z "${KUBECHURN_CONFORMANCE:-}" ] || run kube-controller-manager

# The subject file must be what init writes, which also builds the manager.
(
	cd examples/kubebuilder
	committed=$(cat kubechurn.yaml)
	trap 'echo "$committed" >kubechurn.yaml' EXIT
	rm -rf kubechurn.yaml bin
	../../bin/kubechurn init --sample config/samples/greeting.yaml
	diff - kubechurn.yaml <<<"$committed"
)
run kubebuilder
