# shellcheck shell=bash
# Sourced by check.sh: puts the pinned tools from conda-forge on PATH, and installs Chromium and Python if need be.
packages=(golangci-lint=2.12.2 actionlint=1.7)
case $(go env GOOS)/$(go env GOARCH) in
linux/arm64 | darwin/amd64) echo "conda-forge has no kube-controller-manager for this platform, so what needs it is left out" ;;
*)
	packages+=(kubernetes-server=1.34.3)
	export KUBECHURN_CONFORMANCE=1
	;;
esac
tools=${XDG_CACHE_HOME:-$HOME/.cache}/kubechurn-ci/$(echo "${packages[@]}" | cksum | cut -d' ' -f1)
if [ ! -e "$tools/complete" ]; then
	rm -rf "$tools"
	micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${packages[@]}"
	touch "$tools/complete"
fi
# Only these three, since the environment's other programs would shadow the machine's.
mkdir -p "$tools/chosen"
for program in "$tools"/bin/{golangci-lint,actionlint,kube-controller-manager}; do
	[ ! -e "$program" ] || ln -sf "$program" "$tools/chosen"
done
export PATH=$tools/chosen:$PATH

if ! command -v chromium >/dev/null || ! command -v python3 >/dev/null; then
	as_root=()
	[ "$(id -u)" = 0 ] || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core python3 >/dev/null
fi
