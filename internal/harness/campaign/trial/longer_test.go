package trial

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestALeakNamesTheSubjectsOwnFunction(t *testing.T) {
	res := play(t, specimenSubject(t, "handler-left"), Options{Patience: subject.Timeouts{Ready: time.Minute, Served: time.Minute, Released: time.Second, Quiet: 50 * time.Millisecond}},
		`[{repeat: {times: 5, steps: [{join: team-a}, {expect: {served: team-a}}, {delete: team-a}]}}]`)
	NewWithT(t).Expect(res.Violations).To(ContainElement(And(
		HaveField("Check", check.GoroutineLeak), HaveField("Message", HaveSuffix("on behalf of specimen.(*controller).addHandler")))))
}
