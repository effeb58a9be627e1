package session

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

func TestOnlyAProcessThatWantedTimeCanBeStarved(t *testing.T) {
	const ms = time.Millisecond
	for used, isStarved := range map[processorTime]bool{
		{running: 100 * ms, waiting: 850 * ms}:   true,
		{running: 200 * ms, waiting: 3000 * ms}:  true,
		{running: 2 * ms, waiting: 40 * ms}:      false,
		{running: 1000 * ms, waiting: 1000 * ms}: false,
	} {
		NewWithT(t).Expect(used.lostShare(time.Second) >= threshold.StarvedShare).To(Equal(isStarved), "%+v", used)
	}
}
