package goruntime

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"

	"github.com/google/pprof/profile"
	"go.uber.org/goleak"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

const ownerLabel = "kubechurn-subject"

// Owner tells the goroutines of one in-process subject from the harness's and the test's, by a profiler label that
// every goroutine inherits from the one that starts it. Goroutines that timers start inherit none and go unseen.
type Owner struct {
	id string
	// known maps call paths to their full stacks, which spares most samples a dump of the whole process.
	known *sync.Map
}

// NewOwner returns an owner without goroutines.
func NewOwner() Owner { return Owner{id: rand.Text(), known: &sync.Map{}} }

// Do runs f, and all that it starts, as the owner's.
func (o Owner) Do(ctx context.Context, f func(context.Context)) {
	pprof.Do(ctx, pprof.Labels(ownerLabel, o.id), f)
}

// Goroutines returns the owner's goroutines.
func (o Owner) Goroutines() ([]StackCount, error) {
	owned, _, err := o.countByPath()
	if err != nil {
		return nil, err
	}
	counts := []StackCount{}
	for _, path := range slices.Sorted(maps.Keys(owned)) {
		stack, isKnown := o.known.Load(path)
		if !isKnown {
			return o.goroutinesFromDump(owned), nil
		}
		counts = append(counts, StackCount{Stack: stack.(history.Stack), Count: owned[path]})
	}
	return counts, nil
}

func (o Owner) goroutinesFromDump(owned map[string]int) []StackCount {
	counts := keepOwned(ParseDump(ownDump(), runningModule()), owned)
	for i, s := range counts {
		first, _ := o.known.LoadOrStore(pathOf(outsideRuntime(s.Stack.Frames)), s.Stack)
		counts[i].Stack = first.(history.Stack)
	}
	return counts
}

// Checkpoint is the set of goroutines at one moment.
type Checkpoint struct {
	existing goleak.Option
	ids      map[string]bool
}

// NewCheckpoint notes the goroutines that exist now.
func NewCheckpoint() Checkpoint {
	c := Checkpoint{existing: goleak.IgnoreCurrent(), ids: map[string]bool{}}
	for id := range goroutinesIn(ownDump()) {
		c.ids[id] = true
	}
	return c
}

// Leaked returns the owner's goroutines that are new since the checkpoint, once goleak has given them time to end.
func (o Owner) Leaked(since Checkpoint) ([]StackCount, error) { return o.leaked(since, goleak.Find) }

// leaked uses find only to learn whether anything leaked. Its message is meant for people, and is not parsed.
func (o Owner) leaked(since Checkpoint, find func(...goleak.Option) error) ([]StackCount, error) {
	_, othersTops, err := o.countByPath()
	if err != nil {
		return nil, err
	}
	options := []goleak.Option{since.existing}
	for _, function := range othersTops {
		options = append(options, goleak.IgnoreTopFunction(function))
	}
	if find(options...) == nil {
		return nil, nil
	}
	var fresh strings.Builder
	for id, goroutine := range goroutinesIn(ownDump()) {
		if !since.ids[id] {
			fresh.WriteString("\ngoroutine " + goroutine)
		}
	}
	owned, _, err := o.countByPath()
	return keepOwned(ParseDump(fresh.String(), runningModule()), owned), err
}

func ownDump() string {
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // Only the writer could fail.
	return dump.String()
}

// countByPath counts the owner's goroutines by call path, and lists the functions in which only others are waiting.
func (o Owner) countByPath() (owned map[string]int, othersTops []string, err error) {
	var encoded bytes.Buffer
	if err := pprof.Lookup("goroutine").WriteTo(&encoded, 0); err != nil {
		return nil, nil, err
	}
	parsed, err := profile.Parse(&encoded)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the goroutine profile: %w", err)
	}
	owned = map[string]int{}
	ownedTops := map[string]bool{}
	for _, sample := range parsed.Sample {
		var frames []history.Frame
		for _, location := range sample.Location {
			for _, line := range location.Line {
				frames = append(frames, history.Frame{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)})
			}
		}
		if frames = outsideRuntime(frames); len(frames) == 0 {
			continue
		}
		if slices.Contains(sample.Label[ownerLabel], o.id) {
			owned[pathOf(frames)] += int(sample.Value[0])
			ownedTops[frames[0].Function] = true
		} else {
			othersTops = append(othersTops, frames[0].Function)
		}
	}
	// Generic functions are spelled differently in a dump, so they cannot be told to goleak safely.
	return owned, slices.DeleteFunc(othersTops, func(f string) bool { return ownedTops[f] || strings.Contains(f, "[") }), nil
}

// keepOwned keeps the stacks from a dump that the profile counts as owned. Both are needed: only the profile has
// a goroutine's label, and only the dump has its creator.
func keepOwned(stacks []StackCount, owned map[string]int) []StackCount {
	kept := []StackCount{}
	for _, s := range stacks {
		path := pathOf(outsideRuntime(s.Stack.Frames))
		if s.Count = min(s.Count, owned[path]); s.Count > 0 {
			owned[path] -= s.Count
			kept = append(kept, s)
		}
	}
	return kept
}

// outsideRuntime drops the runtime's frames, which the profile and the dump show differently.
func outsideRuntime(frames []history.Frame) []history.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f history.Frame) bool {
		return strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/") ||
			strings.Contains(f.Function, ".gowrap") || f.File == "<autogenerated>"
	})
}

// pathOf returns a key for a stack. It uses only the innermost frames, since the profile and the dump cut deep stacks
// at different depths.
func pathOf(frames []history.Frame) string {
	var path strings.Builder
	for _, frame := range frames[:min(len(frames), 24)] {
		fmt.Fprintf(&path, "%s:%d ", frame.File, frame.Line)
	}
	return path.String()
}
