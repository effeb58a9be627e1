package result

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// longSpanSeconds is the length from which one idle span can show a slow poll.
const longSpanSeconds = 30

// Idle counts the requests that the subject sent while it had nothing to do.
type Idle struct {
	// Seconds is the length of all measured spans together, and LongestSeconds that of the longest.
	Seconds        float64 `json:"seconds"`
	LongestSeconds float64 `json:"longestSeconds"`
	// Processes has every process under test, by name.
	Processes map[string]IdleProcess `json:"processes"`
}

// IdleProcess counts the requests of all replicas of one process. It leaves out watches.
type IdleProcess struct {
	// PerMinute is the rate of Requests. It is stored for scripts, and never read back.
	PerMinute float64 `json:"perMinute"`
	// Requests has the busiest first.
	Requests []RequestCount `json:"requests,omitempty"`
	// Leases counts the requests that renew or check a Lease, which are not among Requests.
	Leases int `json:"leases,omitempty"`
}

// RequestCount counts the requests with one verb and resource, such as "list pods".
type RequestCount struct {
	Request string `json:"request"`
	Count   int    `json:"count"`
}

// Total counts the requests other than those for Leases.
func (p IdleProcess) Total() (total int) {
	for _, r := range p.Requests {
		total += r.Count
	}
	return total
}

// PerMinute turns a count into a rate, to one decimal.
func (i *Idle) PerMinute(count int) float64 {
	if i.Seconds <= 0 {
		return 0
	}
	return math.Round(float64(count)*60/i.Seconds*10) / 10
}

// SumIdle adds up measurements, of which any may be nil. It returns nil if all are.
//
// If some have a long span, only those count. A short span always comes just after work and ends before a slow poll is
// due, so adding it would distort the rate.
func SumIdle(parts ...*Idle) *Idle {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *Idle) bool { return part == nil })
	if len(parts) == 0 {
		return nil
	}
	sum := &Idle{Processes: map[string]IdleProcess{}}
	for _, part := range parts {
		sum.LongestSeconds = max(sum.LongestSeconds, part.LongestSeconds)
	}
	for _, part := range parts {
		if sum.LongestSeconds >= longSpanSeconds && part.LongestSeconds < longSpanSeconds {
			continue
		}
		sum.Seconds += part.Seconds
		for name, p := range part.Processes {
			earlier := sum.Processes[name]
			sum.Processes[name] = IdleProcess{Requests: slices.Concat(earlier.Requests, p.Requests), Leases: earlier.Leases + p.Leases}
		}
	}
	for name, p := range sum.Processes {
		p.Requests, p.PerMinute = busiestFirst(p.Requests), sum.PerMinute(p.Total())
		sum.Processes[name] = p
	}
	return sum
}

// busiestFirst adds up the counts of equal requests, and sorts them.
func busiestFirst(requests []RequestCount) (sorted []RequestCount) {
	counts := map[string]int{}
	for _, r := range requests {
		counts[r.Request] += r.Count
	}
	for _, request := range slices.Sorted(maps.Keys(counts)) {
		sorted = append(sorted, RequestCount{request, counts[request]})
	}
	slices.SortStableFunc(sorted, func(a, b RequestCount) int { return cmp.Compare(b.Count, a.Count) })
	return sorted
}
