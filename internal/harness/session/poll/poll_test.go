package poll

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

func TestUntilLooksAgainAfterBeingHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks := 0
		NewWithT(t).Expect(Until(t.Context(), After(time.Second), func() (bool, error) {
			looks++
			time.Sleep(time.Minute)
			return looks == 2, nil
		})).To(BeTrue())
	})
}

func TestUntilGivesUpOnlyAfterTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := NewWithT(t), time.Now()
		g.Expect(Until(t.Context(), After(time.Minute), func() (bool, error) { return false, nil })).To(BeFalse())
		g.Expect(time.Since(start)).To(BeNumerically("~", time.Minute+threshold.LongestPollPause/2, threshold.LongestPollPause/2))
	})
}

func TestThroughoutLooksUntilTheVeryEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		holdsFor := func(d time.Duration) (bool, error) {
			start := time.Now()
			return Throughout(t.Context(), time.Second, func() (bool, error) { return time.Since(start) < d, nil })
		}
		g := NewWithT(t)
		g.Expect(holdsFor(time.Second)).To(BeFalse())
		g.Expect(holdsFor(time.Second + 1)).To(BeTrue())
	})
}

func TestErrorsAndCancellationAreNeitherMetNorUnmet(t *testing.T) {
	g, trouble := NewWithT(t), errors.New("trouble")
	cancelled, cancel := context.WithCancelCause(t.Context())
	cancel(trouble)
	for ctx, condition := range map[context.Context]func() (bool, error){
		cancelled:   func() (bool, error) { return true, nil },
		t.Context(): func() (bool, error) { return false, trouble },
	} {
		_, err := Until(ctx, Never, condition)
		g.Expect(err).To(MatchError(trouble))
		_, err = Throughout(ctx, time.Hour, condition)
		g.Expect(err).To(MatchError(trouble))
	}
	g.Expect(Sleep(cancelled, time.Hour)).To(MatchError(trouble))
}
