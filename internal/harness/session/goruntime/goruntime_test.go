package goruntime

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
)

const waitLimit = time.Minute

type parking[T any] struct{ gate chan T }

func (p *parking[T]) wait() { <-p.gate }

// park leaves n goroutines in one generic method until release is called or the test ends.
func park(t *testing.T, n int) (release func()) {
	p := &parking[int]{gate: make(chan int)}
	var parked sync.WaitGroup
	for range n {
		parked.Add(1)
		go func() {
			defer parked.Done()
			p.wait()
		}()
	}
	release = sync.OnceFunc(func() { close(p.gate); parked.Wait() })
	t.Cleanup(release)
	return release
}

func parked(n int) OmegaMatcher {
	return And(HaveField("Count", n),
		HaveField("Stack.CreatedBy", And(HaveField("Function", HaveSuffix("goruntime.park")), HaveField("File", HaveSuffix("goruntime_test.go")))),
		HaveField("Stack.Frames", ContainElement(And(HaveField("Function", HaveSuffix("(*parking[...]).wait")), HaveField("Line", BeNumerically(">", 0))))))
}

func TestARealDumpIsGroupedByStack(t *testing.T) {
	park(t, 3)
	NewWithT(t).Eventually(func() []StackCount {
		dump := make([]byte, 1<<20)
		return ParseDump(string(dump[:runtime.Stack(dump, true)]), "")
	}, waitLimit).Should(ContainElement(parked(3)))
}

func TestAnOwnerCountsOnlyItsOwnGoroutines(t *testing.T) {
	g, owner, checkpoint := NewWithT(t), NewOwner(), NewCheckpoint()
	park(t, 4)
	NewOwner().Do(t.Context(), func(context.Context) { park(t, 8) })
	var release func()
	owner.Do(t.Context(), func(context.Context) { release = park(t, 2) })
	leaked := func() ([]StackCount, error) { return owner.Leaked(checkpoint) }

	g.Eventually(owner.Goroutines, waitLimit).Should(ConsistOf(parked(2)))
	g.Eventually(leaked, waitLimit).Should(ConsistOf(parked(2)))
	reworded := func(...goleak.Option) error { return errors.New("some remain") }
	g.Expect(owner.leaked(checkpoint, reworded)).To(ConsistOf(parked(2)))
	release()
	g.Eventually(owner.Goroutines, waitLimit).Should(BeEmpty())
	g.Expect(leaked()).To(BeEmpty())
}

func TestLabelledGoroutinesAreCounted(t *testing.T) {
	dump, err := os.ReadFile("testdata/go1.27.3-goroutines.txt")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	asGo126 := strings.ReplaceAll(string(dump), "] {tenant: a}:", ` labels:{"tenant": "a"}]:`)
	for _, text := range []string{string(dump), asGo126} {
		g.Expect(ParseDump(text, "")).To(ConsistOf(
			HaveField("Count", 1), And(HaveField("Count", 3), HaveField("Stack.CreatedBy.Function", "main.main.func1"))))
	}
}

func TestAnAbortedProgramsDumpIsRead(t *testing.T) {
	g := NewWithT(t)
	packed, err := os.ReadFile("testdata/go1.27.3-aborted.txt.gz")
	g.Expect(err).NotTo(HaveOccurred())
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	g.Expect(err).NotTo(HaveOccurred())
	dump, err := io.ReadAll(unpacked)
	g.Expect(err).NotTo(HaveOccurred())

	stacks := AbortedGoroutines(string(dump), "github.com/kubechurn/kubechurn")
	g.Expect(stacks).To(ContainElement(And(HaveField("Count", 5), HaveField("Stack.Own.Function", ContainSubstring("goroutinePerCycle")),
		HaveField("Stack.Frames", HaveExactElements(HaveField("Function", HaveSuffix(".pause")), HaveField("Line", 17))))))
	g.Expect(stacks).To(ContainElement(And(HaveField("Stack.CreatedBy.Function", HavePrefix("k8s.io/")),
		HaveField("Stack.Own.Function", HaveSuffix(".openFactory")))), "only an ancestor shows who started an informer")
	g.Expect(stacks).NotTo(ContainElement(HaveField("Stack.CreatedBy.Function", HavePrefix("runtime."))))
}
