package fair

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func TestStepsThatACorrectSubjectCouldFailAreRefused(t *testing.T) {
	g := NewWithT(t)
	const (
		hangs     = `{join: [a, b]}, {fault: {name: f, match: {namespace: a}, hang: true}}, `
		listsHang = `{join: [a, b]}, {fault: {name: f, match: {namespace: a, verbs: [list, watch]}, hang: true}}, `
		crashing  = `{join: [a, b]}, {pods: {namespace: a, become: crashing}}, `
		outage    = `{join: a}, {fault: {name: f, status: 500}}, `
		refused   = `{join: [a, b]}, {fault: {name: f, match: {namespace: a}, status: 403}}, `
	)
	for steps, fair := range map[string]bool{
		hangs + `{expect: {served: b}}`:                   false,
		hangs + `{heal: f}, {expect: {served: a}}`:        true,
		listsHang + `{expect: {served: b}}`:               true,
		listsHang + `{expect: {served: a}}`:               false,
		listsHang + `{leave: a}, {expect: {released: a}}`: true,
		refused + `{expect: {served: b}}`:                 true,
		refused + `{leave: a}, {expect: {released: a}}`:   false,
		refused + `{delete: a}`:                           false,

		`{join: a}, {fault: {name: f, status: 500}}, {expect: {served: a}}`:          false,
		`{join: a}, {fault: {name: f, hang: true, times: 1}}, {expect: {served: a}}`: false,
		`{join: a}, {fault: {name: f, status: 500, for: 1s}}, {expect: {served: a}}`: true,
		`{join: a}, {fault: {name: f, delay: 1s}}, {expect: {served: a}}`:            true,

		`{join: a}, {gap: {steps: [{expect: {served: a}}]}}`:                               false,
		`{join: a}, {gap: {match: {resource: pods}, steps: [{delete: a}]}}`:                true,
		`{join: a}, {gap: {steps: [{expect: {kept: a}}]}}`:                                 true,
		`{join: a}, {stop: all}, {expect: {done: a}}`:                                      false,
		`{join: a}, {stop: p}, {stop: q}, {start: p}, {expect: {served: a}}`:               false,
		`{join: a}, {stop: p}, {delete: a}, {start: all}, {expect: {released: a}}`:         true,
		`{join: a}, {depose: {process: all, steps: [{expect: {served: a}}]}}`:              false,
		`{join: a}, {depose: {process: all, to: replica, steps: [{expect: {served: a}}]}}`: true,
		`{join: a}, {fault: {name: f, pageSize: 1}}, {expect: {served: a}}`:                true,
		`{join: a}, {fault: {name: f, conflict: true}}, {expect: {done: a}}`:               false,
		`{join: a}, {gap: {match: {resource: namespaces}, steps: [{delete: a}]}}`:          true,

		crashing + `{expect: {served: a}}`:                                        false,
		crashing + `{leave: a}`:                                                   false,
		crashing + `{delete: a}`:                                                  false,
		crashing + `{dismantle: a}`:                                               false,
		crashing + `{expect: {served: b}}`:                                        true,
		crashing + `{work: a}, {expect: {truthful: a}}`:                           true,
		crashing + `{pods: {namespace: a, become: healthy}}, {expect: {done: a}}`: true,
		crashing + `{pods: {namespace: a, become: evicted}}, {expect: {done: a}}`: false,
		`{join: a}, {pods: {namespace: a, become: evicted}}, {expect: {done: a}}`: true,
		`{join: a}, {pods: {namespace: a, become: pending}}, {expect: {done: a}}`: false,

		`{join: a}, {stranger: {namespace: a, does: precede, steps: [{expect: {done: a}}]}}`: false,
		`{join: a}, {stranger: {namespace: a, does: occupy, steps: [{expect: {done: a}}]}}`:  false,
		`{join: a}, {stranger: {namespace: a, does: imitate, steps: [{expect: {done: a}}]}}`: true,
		`{join: a}, {stranger: {namespace: a, does: edit, steps: [{expect: {done: a}}]}}`:    true,
		`{join: a}, {stranger: {namespace: a, does: occupy}}, {expect: {done: a}}`:           true,

		`{join: a}, {rollout: {process: all, steps: [{expect: {served: a}}]}}`:          false,
		`{join: a}, {upgrade: {steps: [{expect: {served: a}}]}}`:                        false,
		`{join: a}, {rollout: {process: all, steps: [{restart: all}]}}`:                 false,
		`{join: a}, {rollout: {process: all, steps: [{work: a}]}}, {expect: {done: a}}`: true,
		`{join: a}, {stop: p}, {rollout: all}`:                                          false,

		outage + `{rollout: all}`:           false,
		outage + `{upgrade: {}}`:            false,
		outage + `{assemble: a}`:            false,
		outage + `{dismantle: a}`:           false,
		outage + `{expect: {truthful: a}}`:  true,
		outage + `{heal: f}, {upgrade: {}}`: true,
	} {
		sc, err := scenario.Parse("plan.yaml", []byte("version: 1\nsteps: ["+steps+"]"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Check(sc.Steps) == nil).To(Equal(fair), steps)
	}
}
