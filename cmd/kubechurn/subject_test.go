package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

const ownSubject = `version: 1
name: mine
processes: [{name: manager, command: [./manager]}]
tenant:
  join: {}
  probes: [{name: echo, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}}]
`

// chosenBy returns the name of the subject that the arguments choose, and the command that replays the file against it.
func chosenBy(t *testing.T, args, file string) []string {
	g, cmd := NewWithT(t), &cobra.Command{}
	var flags subjectFlags
	flags.addTo(cmd)
	g.Expect(cmd.ParseFlags(strings.Fields(args))).To(Succeed())
	s, err := flags.load(cmd)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(flags.output(cmd, "out").SubjectFile).To(Equal(s.File))
	return []string{s.Name, flags.output(cmd, "out").ReplayCommand(file)}
}

func TestTheSubjectFileInTheFolderIsTheDefault(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	t.Chdir(dir)
	g.Expect(chosenBy(t, "", "a.yaml")).To(HaveExactElements("reference", "kubechurn run a.yaml --reference"))

	putFile(t, "kubechurn.yaml", ownSubject)
	g.Expect(chosenBy(t, "", "a.yaml")).To(HaveExactElements("mine", "kubechurn run a.yaml --subject kubechurn.yaml"))
	g.Expect(chosenBy(t, "", "/a.yaml")).To(HaveExactElements("mine", ContainSubstring(filepath.Join(dir, "kubechurn.yaml"))))
	g.Expect(chosenBy(t, "--reference", "a.yaml")).To(HaveExactElements("reference", "kubechurn run a.yaml --reference"))
	g.Expect(chosenBy(t, "--bug informer-leak", "a.yaml")).To(HaveExactElements("reference", "kubechurn run a.yaml --bug informer-leak"))
}

func TestADefaultSubjectFileThatCannotBeReadIsAnError(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	g.Expect(os.Symlink("moved.yaml", "kubechurn.yaml")).To(Succeed())
	for _, command := range []string{"run", "explore", "bench"} {
		status, _, stderr := inProcess(t, command)
		g.Expect(status).To(Equal(exitBadInput), command)
		g.Expect(stderr).To(ContainSubstring("kubechurn.yaml: no such file"), command)
	}
}
