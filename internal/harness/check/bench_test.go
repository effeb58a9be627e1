package check

import (
	"fmt"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// cleanChurn is the history of a correct subject whose tenants join, are served and leave three times.
func cleanChurn(tenants int) *history.History {
	s := newScript()
	stack := s.stack("main.main", "main.serve")
	for range 3 {
		watches := make([][]int64, tenants)
		for i := range tenants {
			namespace := fmt.Sprint("tenant-", i)
			s.join(namespace)
			for _, resource := range []string{"pods", "services", "secrets", "configmaps"} {
				watches[i] = append(watches[i], s.watch(resource, namespace))
				s.call(request("create", resource, namespace), 201)
			}
			s.wait(time.Millisecond)
		}
		for i := range tenants {
			s.leave(fmt.Sprint("tenant-", i))
			for _, id := range watches[i] {
				s.closeWatch(id)
			}
			s.wait(time.Millisecond)
		}
		s.sample(history.Sample{
			Settled: true, Goroutines: []history.Goroutines{{Stack: stack, Count: 10}}, Descriptors: []history.Descriptor{{Kind: "socket", Count: 3}},
		})
	}
	s.stopJudging()
	return &s.History
}

// BenchmarkJudge reports the time for each event, which should not grow with the number of tenants.
func BenchmarkJudge(b *testing.B) {
	for _, tenants := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint("tenants=", tenants), func(b *testing.B) {
			h := cleanChurn(tenants)
			b.ReportAllocs()
			for b.Loop() {
				if violations := Judge(h, noWaivers{}).Violations; len(violations) > 0 {
					b.Fatalf("a clean history was flagged: %s", violations[0].Message)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(h.Events)), "ns/event")
		})
	}
}
