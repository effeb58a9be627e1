package assets

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func TestExplicitAssetsMustBeRecentAndOfTheChosenVersion(t *testing.T) {
	g, _ := isolate(t)
	dir := t.TempDir()
	g.Expect(writePrograms(dir)).To(Succeed())
	t.Setenv(envAssets, dir)
	for _, c := range []struct{ has, wanted, refusal string }{
		{"v1.30.0", "", ""}, {"v1.33.4", "1.33", ""}, {"v1.33.4", "v1.33.4", ""}, {"", "", ""},
		{"v1.29.9", "", "is version 1.29.9, and kubechurn needs Kubernetes 1.30 or later"},
		{"v1.33.40", "1.33.4", "is version 1.33.40, and KUBECHURN_KUBERNETES_VERSION asks for 1.33.4"},
		{"", "1.33", "does not tell its version"},
		{"v1.30.0", "1.3", "quote a version that ends in 0"},
		{"v1.30.0", "../latest", "give a version such as 1.34"},
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, apiServer), []byte(program+"echo Kubernetes "+c.has), 0o755)).To(Succeed())
		t.Setenv(envVersion, c.wanted)
		if _, err := Find(t.Context(), nil); c.refusal == "" {
			g.Expect(err).NotTo(HaveOccurred())
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(c.refusal)))
		}
	}
}

func TestBinariesOutliveTheLinkThatLedToThem(t *testing.T) {
	g, _ := isolate(t)
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	g.Expect(writePrograms(dir)).To(Succeed())
	g.Expect(os.Symlink(dir, link)).To(Succeed())
	t.Setenv(envAssets, link)
	binaries, err := Find(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Remove(link)).To(Succeed())
	g.Expect([]string{binaries.APIServer, binaries.Etcd}).To(HaveEach(BeARegularFile()))
}

func TestEverySourceDefaultsToAVersionThatCIRuns(t *testing.T) {
	for _, s := range []source{condaSource(""), releaseSource("", ""), moduleSource("")} {
		NewWithT(t).Expect(s.version+".").To(Or(HavePrefix(minorOf(condaVersion)+"."), HavePrefix(minorOf(newestVersion)+".")), s.name)
	}
}

func TestAChosenVersionIsNeverServedByAnother(t *testing.T) {
	g, cacheDir := isolate(t)
	t.Setenv("PATH", t.TempDir())
	store, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{"1.31.0", "1.31.2", "1.35.0"} {
		g.Expect(writePrograms(filepath.Join(store, name+"-"+platform))).To(Succeed())
	}
	g.Expect(writePrograms(cache{root: cacheDir}.dir(condaSource("")))).To(Succeed())
	found := func(wanted versionChoice) (Binaries, error) {
		return find(t.Context(), nil, wanted, []source{condaSource(wanted), moduleSource(wanted)})
	}
	g.Expect(found("")).To(from("conda"))
	g.Expect(found("1.31")).To(HaveField("APIServer", ContainSubstring("1.31.2-")))
	g.Expect(found("1.31.0")).To(HaveField("APIServer", ContainSubstring("1.31.0-")))
	g.Expect(found("1.32")).Error().To(MatchError(ContainSubstring("setup-envtest: no version 1.32 in")))
}
