package launch

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

func TestTwoSubjectsInOneProcessNeverFindEachOthersProxy(t *testing.T) {
	g, home := NewWithT(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", "of-the-user")
	g.Expect(os.WriteFile(filepath.Join(home, "settings"), []byte("kept"), 0o600)).To(Succeed())
	homeFile := clientcmd.RecommendedHomeFile

	releaseFirst, err := redirect(kubeconfigFor(Access{URL: "https://first.invalid"}, false))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.GetConfig()).To(HaveField("Host", "https://first.invalid"))
	g.Expect(os.ReadFile(filepath.Join(os.Getenv("HOME"), "settings"))).To(BeEquivalentTo("kept"))
	releaseSecond, err := redirect(kubeconfigFor(Access{URL: "https://second.invalid"}, false))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.GetConfig()).Error().To(MatchError(ContainSubstring("each must use the config that it is given")))
	releaseFirst()
	g.Expect(config.GetConfig()).To(HaveField("Host", "https://second.invalid"))
	releaseSecond()

	g.Expect([]string{os.Getenv("HOME"), os.Getenv("KUBECONFIG"), clientcmd.RecommendedHomeFile}).To(Equal([]string{home, "of-the-user", homeFile}))
	g.Expect(filepath.Join(home, "settings")).To(BeARegularFile())
}
