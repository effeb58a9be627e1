package subject_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func withHelper(t *testing.T, edit func(*subject.Subject)) *subject.Subject {
	s, err := subject.Load("testdata/v1/helper.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	edit(s)
	return s
}

func TestAHelperIsNotUnderTest(t *testing.T) {
	g, s := NewWithT(t), withHelper(t, func(*subject.Subject) {})
	g.Expect(s.Helpers()).To(ConsistOf("backend"))
	g.Expect(s.UnderTest()).To(ConsistOf(HaveField("Name", "manager")))
}

func TestTheFingerprintFollowsWhatIsJudgedAndNotWhereItIsInstalled(t *testing.T) {
	installedIn := func(dir string, edit func(*subject.Subject)) []byte {
		return withHelper(t, func(s *subject.Subject) {
			s.Dir, s.File, s.Processes[1].Command = dir, dir+"/subject.yaml", []string{dir + "/manager"}
			s.Processes[1].Previous = &subject.Release{Command: []string{dir + "/old"}}
			edit(s)
		}).Fingerprint()
	}
	g, usual := NewWithT(t), installedIn("/one", func(*subject.Subject) {})
	g.Expect(installedIn("/other", func(*subject.Subject) {})).To(Equal(usual))
	for name, edit := range map[string]func(*subject.Subject){
		"an argument": func(s *subject.Subject) { s.Processes[1].Command = append(s.Processes[1].Command, "--bug=x") },
		"a variable":  func(s *subject.Subject) { s.Processes[1].Env = map[string]string{"A": "b"} },
		"a timeout":   func(s *subject.Subject) { s.Timeouts.Quiet = time.Minute },
		"a waiver":    func(s *subject.Subject) { s.Waivers = []subject.Waiver{{Check: "crash"}} },
		"a probe":     func(s *subject.Subject) { s.Tenant.Probes[0].GoneAfterLeave = true },
	} {
		g.Expect(installedIn("/one", edit)).NotTo(Equal(usual), name)
	}
}
