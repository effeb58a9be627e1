#!/usr/bin/env bash
# Has kubebuilder scaffold a project with an API and a webhook, and sees init and a preflight work on it. Needs bin/kubechurn.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD kubechurn=$PWD/bin/kubechurn
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The tools and the project are built with this module's versions of what they share with it, and so from its build cache.
# controller-gen's version is the one that this kubebuilder writes into its Makefile.
mkdir "$scratch/tools" "$scratch/project"
cd "$scratch/tools"
cp "$checkout"/go.{mod,sum} .
go get sigs.k8s.io/kubebuilder/v4@v4.16.0 sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0
go build -o kubebuilder sigs.k8s.io/kubebuilder/v4
go build -o controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen

cd ../project
resource=(--group crew --version v1 --kind Captain --make=false)
../tools/kubebuilder init --domain example.com --repo example.com/crew
../tools/kubebuilder create api "${resource[@]}" --resource --controller
../tools/kubebuilder create webhook "${resource[@]}" --defaulting --programmatic-validation

# fill FILE TEXT CODE puts code in place of the scaffold's comment that holds the text.
fill() {
	grep -qF "$2" "$1" || { echo "$1 has no \"$2\"" >&2; exit 1; }
	CODE=$3 awk -v text="$2" 'index($0, text) { $0 = ENVIRON["CODE"] } 1' "$1" >"$scratch/filled"
	mv "$scratch/filled" "$1"
}

# A scaffold does nothing that a probe could see. Here a Captain becomes ready, but only if the webhook was called.
fill internal/webhook/v1/captain_webhook.go 'fill in your defaulting logic' 'obj.Spec.Foo = new("defaulted")'
fill internal/controller/captain_controller.go 'your logic here' '
	var captain crewv1.Captain
	if err := r.Get(ctx, req.NamespacedName, &captain); err != nil || captain.Spec.Foo == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	const ready = `{"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Defaulted", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`
	if err := r.Status().Patch(ctx, &captain, client.RawPatch("application/merge-patch+json", []byte(ready))); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}'

go work init . "$checkout"
make --assume-old=controller-gen manifests generate CONTROLLER_GEN="$scratch/tools/controller-gen"

"$kubechurn" init
"$kubechurn" init --sample config/samples/crew_v1_captain.yaml
"$kubechurn" validate kubechurn.yaml
# Every run starts with the preflight.
echo '{version: 1, steps: [{join: team-a}, {expect: {served: team-a}}]}' >served.yaml
"$kubechurn" run served.yaml
