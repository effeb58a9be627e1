package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

type action struct {
	Inputs map[string]struct{ Description string }
	Runs   struct{ Steps []struct{ ID, Run string } }
}

func readAction(g *WithT) (a action) {
	data, err := os.ReadFile("../action.yml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(yaml.Unmarshal(data, &a)).To(Succeed())
	return a
}

// cacheKey runs the action's first step as a runner would, with the action's files in dir.
func cacheKey(t *testing.T, dir, source string) string {
	g, temp := NewWithT(t), t.TempDir()
	g.Expect(os.MkdirAll(filepath.Join(dir, "cmd"), 0o755)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "cmd", "a file.go"), []byte(source), 0o644)).To(Succeed())
	setup := readAction(g).Runs.Steps[0]
	g.Expect(setup.ID).To(Equal("setup"))
	step := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", setup.Run)
	step.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GITHUB_ACTION_PATH=" + dir, "RUNNER_TEMP=" + temp, "RUNNER_ENVIRONMENT=self-hosted", "VERSION=1.34",
		"GITHUB_ENV=" + temp + "/env", "GITHUB_PATH=" + temp + "/path", "GITHUB_OUTPUT=" + temp + "/output",
	}
	printed, err := step.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(printed))
	output, err := os.ReadFile(temp + "/output")
	g.Expect(err).NotTo(HaveOccurred())
	key := regexp.MustCompile(`(?m)^key=.*-release-1\.34-[0-9a-f]{40}$`).Find(output)
	g.Expect(key).NotTo(BeEmpty(), string(output))
	return string(key)
}

func TestTheActionFindsItsSourceWhereverItLies(t *testing.T) {
	g, repository := NewWithT(t), t.TempDir()
	create := exec.CommandContext(t.Context(), "git", "init", repository)
	create.Env = []string{}
	g.Expect(create.Run()).To(Succeed())
	downloaded, inSubfolder := cacheKey(t, t.TempDir(), "one"), filepath.Join(repository, "third party", "kubechurn")
	g.Expect(cacheKey(t, inSubfolder, "one")).To(Equal(downloaded))
	g.Expect(cacheKey(t, inSubfolder, "two")).NotTo(Equal(downloaded))
	g.Expect(os.RemoveAll(inSubfolder)).To(Succeed())
	g.Expect(cacheKey(t, repository, "one")).To(Equal(downloaded))
}

// envtest's index has every minor version, but few patch releases.
func TestTheActionSuggestsOnlyMinorVersions(t *testing.T) {
	g := NewWithT(t)
	examples := regexp.MustCompile(`\d+(\.\d+)+`).FindAllString(readAction(g).Inputs["kubernetes-version"].Description, -1)
	g.Expect(examples).To(HaveEach(MatchRegexp(`^1\.\d+$`)))
}
