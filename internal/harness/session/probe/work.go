package probe

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const (
	firstPokePause   = 50 * time.Millisecond
	longestPokePause = time.Second
)

// Work is one use of a probe, as one tenant sees it. It is not safe for concurrent use.
type Work struct {
	Probe     *subject.Probe
	Namespace string
	*Input

	prober *Prober
	lookup Lookup
	target Target

	// original is the first value seen of the field that must change.
	original     any
	sawOriginal  bool
	pokedAt      time.Time
	pauseForPoke time.Duration
}

func (w *Work) begin(ctx context.Context) error {
	if err := w.apply(ctx, w.Probe.Apply, w.lookup, w.occupy); err != nil || w.Probe.Expect.Changed == "" {
		return err
	}
	_, err := w.Look(ctx)
	return err
}

// Want says what the finished work looks like.
func (w *Work) Want() string {
	if changed := w.Probe.Expect.Changed; changed != "" {
		return fmt.Sprintf("a change of %s in %s", changed, w.target.Want())
	}
	return w.target.Want()
}

// WantGone says what it looks like when the result has vanished.
func (w *Work) WantGone() string { return w.target.WantGone() }

// Look looks for the result once.
func (w *Work) Look(ctx context.Context) (Sight, error) {
	sight, err := w.target.Look(ctx)
	if changed := w.Probe.Expect.Changed; changed != "" && sight.Done {
		value := valueAt(sight.object.Object, changed)
		if !w.sawOriginal {
			w.original, w.sawOriginal = value, true
		}
		if reflect.DeepEqual(value, w.original) {
			return Sight{Saw: "no change"}, err
		}
	}
	return sight, err
}

// valueAt follows a dotted path. A key may hold dots itself, as those of annotations do.
func valueAt(value any, path string) any {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return nil
	}
	for at, c := range path {
		if c != '.' {
			continue
		}
		if found := valueAt(fields[path[:at]], path[at+1:]); found != nil {
			return found
		}
	}
	return fields[path]
}

// IsResultOf reports whether a write of the subject's may be the one that finishes this work.
func (w *Work) IsResultOf(write *history.Request) bool {
	target, isObject := w.target.(objectTarget)
	if !isObject {
		return write.Subresource == "" && write.Resource != "events" && strings.Contains(write.Name, w.name)
	}
	_, wantsStatus := target.want.Content["status"]
	wantsStatus = wantsStatus || strings.HasPrefix(w.Probe.Expect.Changed, "status.")
	return write.GroupResource() == target.want.Resource.GroupResource().String() && write.Namespace == target.want.Namespace &&
		(target.want.Name == "" || write.Name == target.want.Name) && (write.Subresource != "status" || wantsStatus)
}

// Pursue looks for the result and, while it is not there, pokes at growing intervals.
func (w *Work) Pursue(ctx context.Context) (Sight, error) {
	sight, err := w.Look(ctx)
	if err != nil || sight.Done || len(w.Probe.Poke) == 0 || time.Since(w.pokedAt) < w.pauseForPoke {
		return sight, err
	}
	w.pokedAt, w.pauseForPoke = time.Now(), min(max(2*w.pauseForPoke, firstPokePause), longestPokePause)
	return sight, w.apply(ctx, w.Probe.Poke, With(w.lookup, "NONCE", w.prober.freshName()), func(objects.Placed) {})
}
