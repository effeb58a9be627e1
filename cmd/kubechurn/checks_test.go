package main

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
)

func runChecks(args ...string) (status int, output string) {
	var out strings.Builder
	cmd := checksCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{}, args...))
	status = exitStatus(cmd.Execute(), &out)
	return status, out.String()
}

func TestChecksListsEachCheckAndExplainsIt(t *testing.T) {
	g := NewWithT(t)
	status, list := runChecks()
	g.Expect(status).To(Equal(exitPassed))
	for _, id := range check.IDs() {
		g.Expect(list).To(MatchRegexp(`(?m)^%s +%s$`, id, regexp.QuoteMeta(check.Promise(id))))
		for _, arg := range []string{id, id + "-5be0c2"} {
			status, help := runChecks(arg)
			g.Expect(status).To(Equal(exitPassed))
			g.Expect(help).To(And(HavePrefix(id+": "), ContainSubstring("What it cannot see"), ContainSubstring("Usual fix")))
		}
	}
}

func TestChecksRefusesAnUnknownID(t *testing.T) {
	for id, want := range map[string]string{"watch-leek": `did you mean "watch-leak"?`, "zzz": "the choices are bystander-blocked,", "": `no check ""`} {
		status, output := runChecks(id)
		NewWithT(t).Expect(status).To(Equal(exitBadInput))
		NewWithT(t).Expect(output).To(ContainSubstring(want))
	}
}
