package check

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

const reflectorBackOff = "k8s.io/client-go/tools/cache.(*Reflector).watchList"

// cycles takes a sample for each count. The last is settled.
func cycles(s *script, counts []int, sample func(cycle, count int) history.Sample) {
	for i, count := range counts {
		taken := sample(i, count)
		taken.Settled = i == len(counts)-1
		s.sample(taken)
	}
}

func goroutinesIn(top string, counts ...int) func(*script) {
	return func(s *script) {
		steady, varying := s.stack("main.main", "main.serve"), s.stack("example.com/op.(*Tenant).Start", top)
		cycles(s, counts, func(_, count int) history.Sample {
			return history.Sample{Goroutines: []history.Goroutines{{Stack: steady, Count: 500}, {Stack: varying, Count: count}}}
		})
	}
}

// files gives each descriptor a name of its own.
func files(counts ...int) func(*script) {
	return func(s *script) {
		cycles(s, counts, func(_, count int) history.Sample {
			open := []history.Descriptor{{Kind: "socket", Count: 9}}
			for i := range count {
				open = append(open, history.Descriptor{Kind: "file", Target: fmt.Sprint("/data/", i), Count: 1})
			}
			return history.Sample{Descriptors: open}
		})
	}
}

func threads(extra ...int) func(*script) {
	return func(s *script) {
		cycles(s, extra, func(_, count int) history.Sample { return history.Sample{Threads: 1 + count} })
	}
}

func TestGrowth(t *testing.T) {
	for _, c := range []struct {
		name   string
		leaks  bool
		counts []int
	}{
		{"one a cycle", true, []int{0, 1, 2, 3, 4, 5, 6, 7, 8}},
		{"one a cycle, in the shortest series", true, []int{3, 4, 5, 6, 7}},
		{"one every other cycle", true, []int{0, 0, 1, 1, 2, 2, 3, 3, 4}},
		{"one a cycle under noise", true, []int{0, 9, 2, 3, 12, 5, 6, 7, 8}},
		{"flat", false, []int{4, 4, 4, 4, 4, 4, 4, 4, 4}},
		{"two more after first traffic", false, []int{0, 2, 2, 2, 2, 2, 2, 2, 2}},
		{"one-time growth at the very end", false, []int{0, 0, 0, 0, 0, 0, 0, 0, 50}},
		{"a bounded pool", false, []int{0, 1, 2, 3, 4, 5, 5, 5, 5}},
		{"transient noise", false, []int{2, 5, 3, 9, 2, 7, 3, 8, 4}},
		{"growth that drains", false, []int{0, 1, 2, 3, 4, 5, 6, 7, 0}},
		{"too few cycles to tell", false, []int{0, 1, 2, 3}},
	} {
		var goroutines, descriptors, inThreads []string
		if c.leaks {
			goroutines, descriptors, inThreads = violates(GoroutineLeak), violates(FDLeak), violates(ThreadLeak)
		}
		judgeCases(t, []testCase{
			{"goroutines: " + c.name, goroutines, goroutinesIn("main.loop", c.counts...)},
			{"threads: " + c.name, inThreads, threads(c.counts...)},
			{"descriptors: " + c.name, descriptors, files(c.counts...)},
		})
	}
}

func TestGoroutinesAreComparedByStackUnderEqualLoad(t *testing.T) {
	rising, leak := []int{0, 1, 2, 3, 4, 5, 6, 7, 8}, violates(GoroutineLeak)
	judgeCases(t, []testCase{
		{"reflectors that sleep out their back-off", nil, goroutinesIn(reflectorBackOff, rising...)},
		{"a leak while the total falls", leak, func(s *script) {
			leaking, draining := s.stack("main.a", "main.loop"), s.stack("main.b", "main.warmUp")
			cycles(s, rising, func(_, n int) history.Sample {
				return history.Sample{Goroutines: []history.Goroutines{{Stack: leaking, Count: n}, {Stack: draining, Count: 100 - 5*n}}}
			})
		}},
		{"a leaked loop seen now here, now there", leak, func(s *script) {
			places := []int{s.stack("main.a", "time.Sleep"), s.stack("main.a", "main.poll")}
			cycles(s, rising, func(cycle, n int) history.Sample {
				return history.Sample{Goroutines: []history.Goroutines{{Stack: places[cycle%2], Count: n}}}
			})
		}},
		{"a fixed set of workers that gather in their back-off", nil, func(s *script) {
			sleeping, working := s.stack("main.a", "time.Sleep"), s.stack("main.a", "main.try")
			cycles(s, rising, func(_, n int) history.Sample {
				return history.Sample{Goroutines: []history.Goroutines{{Stack: sleeping, Count: 22 + 2*n}, {Stack: working, Count: 18 - 2*n}}}
			})
		}},
		{"a leak among busy goroutines of the same origin", leak, func(s *script) {
			leaking, working := s.stack("main.a", "main.loop"), s.stack("main.a", "main.try")
			cycles(s, rising, func(cycle, n int) history.Sample {
				return history.Sample{Goroutines: []history.Goroutines{{Stack: leaking, Count: n}, {Stack: working, Count: []int{20, 0, 9}[(cycle+2)%3] * min(1, 8-n)}}}
			})
		}},
		{"a second look after one step is no further cycle", leak, func(s *script) {
			leaking := s.stack("main.a", "main.loop")
			holding := func(n int) []history.Goroutines { return []history.Goroutines{{Stack: leaking, Count: n}} }
			for n := range history.MinSamples {
				s.sample(history.Sample{Goroutines: holding(n)})
			}
			s.add(history.Event{Sample: &history.Sample{Process: manager, Step: s.steps, Settled: true, Goroutines: holding(history.MinSamples - 1)}})
		}},
		{"two leaks, of which a waiver may excuse one", violates(GoroutineLeak, GoroutineLeak), func(s *script) {
			known, fresh := s.stack("main.a", "main.loop"), s.stack("main.b", "main.loop")
			cycles(s, rising, func(_, n int) history.Sample {
				return history.Sample{Goroutines: []history.Goroutines{{Stack: known, Count: n}, {Stack: fresh, Count: n}}}
			})
		}},
		{"more tenants", nil, func(s *script) {
			informer := s.stack("main.a", "main.inform")
			cycles(s, rising, func(_, n int) history.Sample {
				return history.Sample{Load: history.Load{Members: n}, Goroutines: []history.Goroutines{{Stack: informer, Count: 9 * n}}}
			})
		}},
		{"warm-ups either side of a restart", nil, func(s *script) {
			goroutinesIn("main.loop", 0, 1, 2)(s)
			s.process(history.Started, "")
			goroutinesIn("main.loop", 3, 4, 5)(s)
		}},
	})
}

func TestBoundedCountsNeverLeakAndSteadyGainsAlwaysDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.IntRange(0, 3), history.MinSamples, 60).Draw(t, "noise")
		noisy, leaky := newScript(), newScript()
		goroutinesIn("main.loop", counts...)(noisy)
		for i := range counts {
			counts[i] += 4 * i
		}
		goroutinesIn("main.loop", counts...)(leaky)
		if inNoise, inLeak := len(noisy.judge()), len(leaky.judge()); inNoise != 0 || inLeak != 1 {
			t.Fatalf("%d violations in noise and %d in a leak", inNoise, inLeak)
		}
	})
}

func TestLeaksNameTheirRateAndOrigin(t *testing.T) {
	g := NewWithT(t)
	s := newScript()
	goroutinesIn("example.com/op.(*Tenant).loop", 1, 3, 5, 7, 9)(s)
	files(0, 1, 2, 3, 4)(s)
	g.Expect(s.judge()).To(HaveExactElements(
		And(
			HaveField("Message", And(ContainSubstring("2 per cycle (1 to 9 in 4 cycles)"), ContainSubstring("op.(*Tenant).Start"))),
			HaveField("Evidence", ContainElement(ContainSubstring("op.(*Tenant).loop  work.go:7"))),
		),
		HaveField("Evidence", ContainElement(ContainSubstring("file /data/3"))),
	))
}

func TestWhatGoleakFinds(t *testing.T) {
	left := func(atStart, atEnd int, stopped bool, top string) func(*script) {
		return func(s *script) {
			stack := s.stack("main.a", top)
			s.sample(history.Sample{Goroutines: []history.Goroutines{{Stack: stack, Count: atStart}}})
			for range 5 {
				s.join("team-a")
				s.leave("team-a")
			}
			if stopped {
				s.stopJudging()
			}
			s.add(history.Event{Leftovers: &history.Leftovers{Process: manager, Stopped: stopped, Goroutines: []history.Goroutines{{Stack: stack, Count: atEnd}}}})
		}
	}
	judgeCases(t, []testCase{
		{"one for each membership", violates(GoroutineLeak), left(2, 7, false, "main.loop")},
		{"fewer", nil, left(2, 6, false, "main.loop")},
		{"any, after the stop", violates(GoroutineLeak), left(1, 1, true, "main.loop")},
		{"but for a reflector in its back-off", nil, left(0, 1, true, reflectorBackOff)},
	})
}

func TestSamplesAroundTooShortARepeatAreNoEvidence(t *testing.T) {
	for cycles, isChecked := range map[int]bool{3: false, 4: true} {
		res := judged(func(s *script) {
			idle := s.stack("main.start", "main.idle")
			for i := range 5 {
				if i > 0 && i <= cycles {
					s.add(history.Event{Cycled: true})
				}
				s.sample(history.Sample{Settled: i == 4, Goroutines: []history.Goroutines{{Stack: idle, Count: 1}}})
			}
		})
		if why := res.NotChecked[GoroutineLeak]; (why == "") != isChecked {
			t.Errorf("with %d cycles, not checked: %q", cycles, why)
		}
	}
}
