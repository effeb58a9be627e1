package catalog

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/fair"
)

const validScenario = "version: 1\nsteps:\n  - join: team-a\n"

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryBuiltinIsKnownByNameAndOnlyGeneralOnesAreInASet(t *testing.T) {
	g := NewWithT(t)
	all, err := Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, sc := range all {
		g.Expect(filepath.Base(sc.File)).To(Equal(sc.Name + ".yaml"))
		g.Expect(sc.Description).NotTo(BeEmpty(), sc.Name)
		names = append(names, sc.Name)
	}
	g.Expect(Resolve(names)).To(And(HaveLen(len(all)), HaveEach(And(HaveField("Requested", true), HaveField("Generic", true)))))
	quick, _ := Resolve(nil)
	slow, _ := Resolve([]string{SlowSet})
	g.Expect(quick).To(HaveEach(And(HaveField("Scenario.Slow", false), HaveField("Requested", false))))
	for _, rest := range slices.DeleteFunc(slices.Clone(slow), func(job suite.Job) bool { return job.Scenario.Slow }) {
		first := trial.Share{Part: trial.FirstPart, Further: rest.Share.Further}
		g.Expect(rest.Share.Part).To(Equal(trial.SecondPart))
		g.Expect(quick).To(ContainElement(And(HaveField("Scenario.Name", rest.Scenario.Name), HaveField("Share", first))))
	}
	slow = slices.DeleteFunc(slow, func(job suite.Job) bool { return !job.Scenario.Slow })
	g.Expect(slow).To(HaveEach(HaveField("Share", BeZero())))
	g.Expect(names).To(ContainElements(slices.Collect(maps.Keys(furtherPoints))))
	g.Expect(slices.Concat(quick, slow)).To(And(HaveLen(len(all)-1), HaveEach(HaveField("Scenario.Subject", ""))))
	g.Expect(Resolve([]string{"slow-executor"})).To(ConsistOf(HaveField("Scenario.Subject", "reference")))
}

func TestFilesAndFolders(t *testing.T) {
	inFolderWith(t, map[string]string{
		"own/a.yaml": validScenario, "own/deep/b.YML": validScenario, "restart": validScenario,
		"own/.hidden/c.yaml": "[", "own/.d.yaml": "[", "own/x.schema.json": "{}", "own/README.md": "",
		"own/kubechurn.yaml": "version: 1\nprocesses: []\ntenant: {}\n",
	})
	g := NewWithT(t)
	g.Expect(Resolve([]string{"own"})).To(HaveExactElements(HaveField("Scenario.Name", "a"), HaveField("Scenario.Name", "b")))
	g.Expect(Resolve([]string{"own/a.yaml"})).To(ConsistOf(And(HaveField("Requested", true), HaveField("Generic", false))))
	g.Expect(Resolve([]string{"restart", "./restart"})).To(HaveExactElements(HaveField("Generic", true), HaveField("Generic", false)))
}

func TestLinkedFoldersAreReadOnce(t *testing.T) {
	inFolderWith(t, map[string]string{"own/a.yaml": validScenario, "common/b.yaml": validScenario})
	g := NewWithT(t)
	for link, target := range map[string]string{"own/linked": "../common", "own/twice": "../common", "common/back": "../own"} {
		g.Expect(os.Symlink(target, link)).To(Succeed())
	}
	g.Expect(Resolve([]string{"own"})).To(HaveExactElements(HaveField("Scenario.File", "own/a.yaml"), HaveField("Scenario.File", "own/linked/b.yaml")))

	g.Expect(os.Symlink("../moved", "own/broken")).To(Succeed())
	_, err := Resolve([]string{"own"})
	g.Expect(err).To(MatchError(ContainSubstring("own/broken: no such file")))
}

func TestEveryBadNameIsReportedAtOnce(t *testing.T) {
	inFolderWith(t, map[string]string{"empty/README.md": "", "bad/typo.yaml": "version: 1\nsteps:\n  - jion: team-a\n"})
	_, err := Resolve([]string{"unlabel-relable", "empty", "bad"})
	NewWithT(t).Expect(err).To(MatchError(And(
		MatchRegexp("unlabel-relable: no such .*unlabel-relabel"), ContainSubstring("empty: the folder holds no"), ContainSubstring("typo.yaml:3"),
	)))
}

func TestEveryBuiltinForAnySubjectIsFair(t *testing.T) {
	g := NewWithT(t)
	all, err := Builtin()
	g.Expect(err).NotTo(HaveOccurred())
	for _, sc := range all {
		if sc.Subject == "" {
			g.Expect(fair.Check(sc.Steps)).To(Succeed(), sc.Name)
		}
	}
}
