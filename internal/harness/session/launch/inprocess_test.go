package launch

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestARestartNeverLeavesTwoCallsRunning(t *testing.T) {
	for name, c := range map[string]struct {
		slowToReturn time.Duration
		restarts     bool
	}{
		"a function that sits out a back-off": {30 * time.Second, true},
		"one that does not return":            {time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				var calls, running atomic.Int32
				group, p := prepared(t, subject.Process{ReadyAtOnce: true, Func: func(ctx context.Context, _ *rest.Config) error {
					calls.Add(1)
					running.Add(1)
					defer running.Add(-1)
					<-ctx.Done()
					time.Sleep(c.slowToReturn)
					return nil
				}})
				g.Expect(group.Start(t.Context())).To(Succeed())
				var err error
				p.options.Abort = func(cause error) { err = cause }
				group.Restart("manager")
				synctest.Wait()
				g.Expect(running.Load()).To(BeEquivalentTo(1))
				if c.restarts {
					g.Expect(err).NotTo(HaveOccurred())
					g.Expect(calls.Load()).To(BeEquivalentTo(2))
					return
				}
				g.Expect(err).To(MatchError(ContainSubstring("manager did not return")))
				g.Expect(group.Stop()).To(Succeed())
				g.Expect(group.StillRunning()).To(MatchError(err.Error()), "nor may the next scenario start one")
				time.Sleep(c.slowToReturn)
				g.Expect(group.StillRunning()).To(Succeed())
				g.Expect(calls.Load()).To(BeEquivalentTo(1))
			})
		})
	}
}
