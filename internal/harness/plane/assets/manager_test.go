package assets

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func serverOfVersion(t *testing.T, source, version string) Binaries {
	b := binariesIn(t.TempDir(), source)
	NewWithT(t).Expect(os.WriteFile(b.APIServer, []byte(program+"echo Kubernetes v"+version), 0o755)).To(Succeed())
	return b
}

func TestTheManagerComesFromCondaForgeInTheServersVersion(t *testing.T) {
	g, _ := isolate(t)
	tools, server := t.TempDir(), serverOfVersion(t, "conda", "1.33.7")
	path := os.Getenv("PATH")
	t.Setenv("PATH", tools)
	g.Expect(server.ControllerManager(t.Context(), nil)).Error().To(MatchError(ContainSubstring("none of micromamba, mamba and conda is on PATH")))

	const conda = program + `echo "$@" >"$0.args"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && echo '#!/bin/sh' >"$2/bin/kube-controller-manager"`
	g.Expect(os.WriteFile(filepath.Join(tools, "micromamba"), []byte(conda), 0o755)).To(Succeed())
	t.Setenv("PATH", tools+string(os.PathListSeparator)+path)
	g.Expect(server.ControllerManager(t.Context(), nil)).To(BeARegularFile())
	g.Expect(os.ReadFile(filepath.Join(tools, "micromamba.args"))).To(HaveSuffix("--override-channels --channel conda-forge kubernetes-server=1.33.7\n"))
}

func TestExplicitAssetsMustBringTheirOwnManager(t *testing.T) {
	g, cacheDir := isolate(t)
	server := serverOfVersion(t, envAssets, "1.33.7")
	g.Expect(server.ControllerManager(t.Context(), nil)).Error().To(MatchError(ContainSubstring("KUBEBUILDER_ASSETS has no kube-controller-manager")))
	g.Expect(os.ReadDir(cacheDir)).To(BeEmpty())

	beside := filepath.Join(filepath.Dir(server.APIServer), controllerManager)
	g.Expect(os.WriteFile(beside, []byte(program), 0o755)).To(Succeed())
	g.Expect(server.ControllerManager(t.Context(), nil)).To(Equal(beside))
}

func TestADownloadedManagerMustHaveThePublishedChecksum(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("Kubernetes releases it only for Linux")
	}
	g, _ := isolate(t)
	releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch version, file, _ := strings.Cut(r.URL.Path, "/bin/linux/"+runtime.GOARCH+"/"); {
		case version == "/v1.33.0":
			http.NotFound(w, r)
		case file == controllerManager+".sha256":
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(program)))
		case version == "/v1.33.1":
			fmt.Fprint(w, program+"# altered")
		default:
			fmt.Fprint(w, program)
		}
	}))
	defer releases.Close()
	cache, err := openCache(nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cache.fill(t.Context(), managerSource("release", "1.33.0", releases.URL))).Error().To(MatchError(ContainSubstring("404")))
	g.Expect(cache.fill(t.Context(), managerSource("release", "1.33.1", releases.URL))).Error().To(MatchError(ContainSubstring("checksum")))
	g.Expect(cache.fill(t.Context(), managerSource("release", "1.33.2", releases.URL))).To(BeADirectory())
}
