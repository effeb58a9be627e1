package assets

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

// program passes for a server as far as this package looks.
const program = "#!/bin/sh\n"

// isolate hides the machine's own binaries and returns an empty cache.
func isolate(t *testing.T) (g *WithT, cacheDir string) {
	cacheDir = t.TempDir()
	t.Setenv(envCache, cacheDir)
	t.Setenv(envAssets, "")
	t.Setenv(envSource, "")
	t.Setenv(envVersion, "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", "")
	g = NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g, cacheDir
}

func writePrograms(dir string) error {
	return errors.Join(os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, apiServer), []byte(program), 0o755),
		os.WriteFile(filepath.Join(dir, etcd), []byte(program), 0o755))
}

func testSource(name string, fetch func(context.Context, *buildDir) error) source {
	return source{name: name, version: "1", programs: []string{apiServer, etcd}, fetch: fetch}
}

func working(name string) source {
	return testSource(name, func(_ context.Context, w *buildDir) error { return writePrograms(w.out) })
}

func failing(name string) source {
	return testSource(name, func(_ context.Context, w *buildDir) error {
		return errors.Join(writePrograms(w.out), errors.New(name+" is down"))
	})
}

func from(source string) OmegaMatcher { return HaveField("Source", source) }

func onlyLocks() OmegaMatcher { return HaveEach(HaveField("Name()", HaveSuffix(".lock"))) }

func TestExplicitAssetsWinAndMustWork(t *testing.T) {
	g, _ := isolate(t)
	dir := t.TempDir()
	g.Expect(writePrograms(dir)).To(Succeed())
	t.Setenv(envAssets, dir)
	t.Setenv(envSource, "conda")
	sources := []source{working("conda")}
	g.Expect(find(t.Context(), nil, "", sources)).To(Equal(binariesIn(dir, "KUBEBUILDER_ASSETS")))

	g.Expect(os.Chmod(filepath.Join(dir, etcd), 0o644)).To(Succeed())
	_, err := find(t.Context(), nil, "", sources)
	g.Expect(err).To(MatchError(ContainSubstring("KUBEBUILDER_ASSETS: " + filepath.Join(dir, etcd) + " is not an executable")))
}

func TestUnknownSourceIsRefused(t *testing.T) {
	g, _ := isolate(t)
	t.Setenv(envSource, "docker")
	_, err := find(t.Context(), nil, "", []source{working("conda")})
	g.Expect(err).To(MatchError(`KUBECHURN_ASSETS_SOURCE is "docker": use conda, release or source, or unset it`))
}

func TestFirstWorkingSourceIsCached(t *testing.T) {
	g, _ := isolate(t)
	var progress strings.Builder
	g.Expect(find(t.Context(), &progress, "", []source{failing("conda"), working("release"), working("source")})).To(from("release"))
	g.Expect(progress.String()).To(And(ContainSubstring("Cannot use conda: conda is down"), ContainSubstring("Cached in")))

	progress.Reset()
	sources := []source{working("conda"), failing("release")}
	g.Expect(find(t.Context(), &progress, "", sources)).To(from("release"))
	g.Expect(progress.String()).To(BeEmpty())

	t.Setenv(envSource, "conda")
	g.Expect(find(t.Context(), nil, "", sources)).To(from("conda"))
}

func TestDamagedCacheIsRefilled(t *testing.T) {
	g, _ := isolate(t)
	sources := []source{working("conda")}
	binaries, err := find(t.Context(), nil, "", sources)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Remove(binaries.Etcd)).To(Succeed())
	leftover := filepath.Dir(binaries.Etcd) + ".partial"
	g.Expect(writePrograms(leftover)).To(Succeed())

	g.Expect(find(t.Context(), nil, "", sources)).To(Equal(binaries))
	g.Expect(binaries.Etcd).To(BeARegularFile())
	g.Expect(leftover).NotTo(BeAnExistingFile())
}

func TestTheNewestVersionThatCIRunsIsTakenFromSetupEnvtestsStore(t *testing.T) {
	g, _ := isolate(t)
	store, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(writePrograms(filepath.Join(store, "1.20.0-"+platform))).To(Succeed())
	_, err = find(t.Context(), nil, "", nil)
	g.Expect(err).To(MatchError(ContainSubstring("setup-envtest: no version 1.34 or 1.37 in")))

	for _, name := range []string{"1.34.9-" + platform, "1.34.10-" + platform, "1.35.0-" + platform, "1.99.0-" + platform, "1.37.0-plan9-arm"} {
		g.Expect(writePrograms(filepath.Join(store, name))).To(Succeed())
	}
	g.Expect(find(t.Context(), nil, "", []source{working("conda")})).To(Equal(binariesIn(filepath.Join(store, "1.34.10-"+platform), "setup-envtest")))
}

func TestErrorListsWhatWasTried(t *testing.T) {
	g, cacheDir := isolate(t)
	t.Setenv("PATH", t.TempDir())
	_, err := find(t.Context(), nil, "", []source{condaSource(""), failing("release"), moduleSource("")})
	for _, want := range []string{
		"KUBEBUILDER_ASSETS: not set", "cache: nothing in " + cacheDir, "setup-envtest: no version", "conda: go is not on PATH",
		"release: release is down", "source: go is not on PATH", "Set KUBEBUILDER_ASSETS to",
	} {
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
	g.Expect(os.ReadDir(cacheDir)).To(onlyLocks())
}

func TestProgramsThatDoNotRunAreNotCached(t *testing.T) {
	g, cacheDir := isolate(t)
	broken := testSource("conda", func(_ context.Context, w *buildDir) error {
		return errors.Join(writePrograms(w.out), os.WriteFile(filepath.Join(w.out, etcd), []byte(program+"echo no libc; exit 127"), 0o755))
	})
	_, err := find(t.Context(), nil, "", []source{broken})
	g.Expect(err).To(MatchError(ContainSubstring("etcd ended with exit status 127\n    no libc")))
	g.Expect(os.ReadDir(cacheDir)).To(onlyLocks())
}

func TestTwoFirstRunsFetchOnce(t *testing.T) {
	g, _ := isolate(t)
	var fetches atomic.Int32
	var progress child.Tail
	proceed := make(chan struct{})
	slow := testSource("conda", func(_ context.Context, w *buildDir) error {
		fetches.Add(1)
		<-proceed
		return writePrograms(w.out)
	})
	results := make(chan error, 2)
	for range 2 {
		go func() {
			binaries, err := find(t.Context(), &progress, "", []source{slow})
			results <- errors.Join(err, checkPrograms(filepath.Dir(binaries.Etcd), apiServer, etcd))
		}()
	}
	g.Eventually(progress.String).Should(ContainSubstring("Waiting for another run"))
	close(proceed)
	g.Expect(errors.Join(<-results, <-results)).To(Succeed())
	g.Expect(fetches.Load()).To(BeEquivalentTo(1))
}

func TestCancellingLeavesNoToolAndNoFolder(t *testing.T) {
	g, cacheDir := isolate(t)
	tmp, pidFile := t.TempDir(), filepath.Join(t.TempDir(), "pid")
	t.Setenv("TMPDIR", tmp)
	endless := testSource("conda", func(ctx context.Context, w *buildDir) error {
		_, err := w.run(ctx, nil, "sh", "-c", `mkdir "$TMPDIR/work"; echo $$ >"$0"; exec sleep 600`, pidFile)
		return err
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := find(ctx, nil, "", []source{endless, working("release")})
		result <- err
	}()
	var pid int
	g.Eventually(func() (err error) {
		text, _ := os.ReadFile(pidFile)
		pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
		return err
	}).Should(Succeed())

	cancel()
	g.Eventually(result).Should(Receive(MatchError(context.Canceled)))
	g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(os.ReadDir(cacheDir)).To(onlyLocks())
	g.Expect(os.ReadDir(tmp)).To(BeEmpty())
}

func TestStagingModulesAreReplacedByTheirReleases(t *testing.T) {
	upstream := "require k8s.io/api v0.0.0\nreplace (\n\tk8s.io/api => ./staging/src/k8s.io/api\n\ta.io/b => a.io/c v1.0.0\n)\n"
	NewWithT(t).Expect(replaceStaging(upstream, "v1.33.4")).To(Equal("replace k8s.io/api => k8s.io/api v0.33.4\n"))
}
