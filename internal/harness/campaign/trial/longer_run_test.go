package trial

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestALongerRunAsksNoMoreOfTheSubjectAtOnce(t *testing.T) {
	g := NewWithT(t)
	sc, err := scenario.Parse("scene", []byte(`
version: 1
steps:
  - repeat: {times: 4, steps: [{join: "a-$(CYCLE)"}]}
  - repeat: {times: 4, steps: [{fault: {name: "f-$(CYCLE)", status: 403}}]}
  - repeat: {times: 5, steps: [{join: b}, {expect: {served: b}}]}
  - repeat: {times: 4, steps: [{heal: "f-$(CYCLE)"}]}
  - repeat: {times: 6, steps: [{join: "c-$(CYCLE)"}, {fault: {name: g, hang: true}}, {heal: g}, {leave: "c-$(CYCLE)"}]}
`))
	g.Expect(err).NotTo(HaveOccurred())
	longer, from, to := lengthened(sc)
	g.Expect([]int{from, to}).To(Equal([]int{11, 96}))
	var times []int
	for _, step := range longer.Steps {
		times = append(times, step.Repeat.Times)
	}
	g.Expect(times).To(Equal([]int{4, 4, 48, 4, 48}))
}

func TestALeakNamesTheSubjectsOwnFunction(t *testing.T) {
	res := play(t, specimenSubject(t, "handler-left"), Options{OnFailure: Stop, Timeouts: subject.Timeouts{Ready: time.Minute, Served: time.Minute, Released: time.Second, Quiet: 50 * time.Millisecond}},
		`[{repeat: {times: 5, steps: [{join: team-a}, {expect: {served: team-a}}, {delete: team-a}]}}]`)
	NewWithT(t).Expect(res.Violations).To(ContainElement(And(
		HaveField("Check", check.GoroutineLeak), HaveField("Message", HaveSuffix("on behalf of specimen.(*controller).addHandler")))))
}

func TestGoroutinesThatStartOnceNeedNoLongerRun(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "bare")
	// Over HTTP/1.1 each watch has goroutines of its own, which the preflight's dump lacks.
	res := play(t, s, Options{HTTP1: true}, `[{join: [team-a, team-b]}, {repeat: {times: 4, steps: [{expect: {served: team-a}}]}}]`)
	g.Expect(res).To(And(HaveField("Verdict", result.Pass), HaveField("Notes", BeEmpty()), HaveField("NotChecked", Not(HaveKey(check.GoroutineLeak)))))
}
