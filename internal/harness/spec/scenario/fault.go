package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Fault is a match, one effect and a lifetime.
type Fault struct {
	Name  string `file:"name,required" doc:"What heal and fired call the fault. Arming a name that is still armed ends the old fault first."`
	Match Match  `file:"match,empty" doc:"Default: every request."`

	Status       int           `file:"status,oneof=effect,min=400,max=599" doc:"Answer with this status, without forwarding. 410 spares streaming lists, which no real server answers so."`
	RetryAfter   time.Duration `file:"retryAfter" doc:"With status: the Retry-After to send. It is rounded up to seconds."`
	Delay        time.Duration `file:"delay,oneof=effect" doc:"Hold requests this long."`
	Hang         bool          `file:"hang,oneof=effect" doc:"Hold requests until healed. As on a real server, one that is no watch gets 504 after 60 s, or after its own timeout."`
	LoseResponse bool          `file:"loseResponse,oneof=effect" doc:"Forward, then fail the connection."`
	Kill         bool          `file:"kill,oneof=effect" doc:"Forward, then kill the process before the reply."`
	Conflict     bool          `file:"conflict,oneof=effect" doc:"Change the object first, so that a write which names its resourceVersion is refused. Only managedFields changes. An update, apply, patch or delete gets 409, and a JSON patch that tests the version gets 422."`
	PageSize     int           `file:"pageSize,oneof=effect,min=1" doc:"Put at most this many objects on each page of a list. It hits only lists that send limit or continue, and none from version 0."`
	Lag          time.Duration `file:"lag,oneof=effect" doc:"Deliver each event of a watch this late, so that a cache is behind. The initial events of a watch are not delayed."`
	Watch        WatchEffect   `file:"watch,oneof=effect,lower,enum=end|reset|expire|stall|blackhole" doc:"What happens to open watches. Without times or for, all but stall act once on the matching watches that are open, or wait for the first. With either, they take open watches, oldest first, and then new ones. Healing does not revive a blackhole, but new connections work. TCP keep-alives are still answered there, so a client that relies on those alone fails though it would notice a real one."`

	After int           `file:"after,min=0" doc:"Let this many matches pass first."`
	Times int           `file:"times,min=1" doc:"End after this many hits. A hang or a stall still lasts until it is healed or its callers leave."`
	For   time.Duration `file:"for" doc:"End this long after the first hit."`

	Each     Sweep   `file:"each,lower,enum=write|read|watch|input" doc:"Run the scenario once for each point that the fault matches. With write, a point is one write that changes something from this step on, Leases and Events aside. With read, it is a process, verb and resource that is read from this step on. With watch, it is a resource that the subject watches. With input, it is one that the subject lists or watches and that a probe, a join or a leave writes. If there is no point, the scenario is inconclusive, or does not apply if it is built in."`
	Points   []Point `file:"points" doc:"With each: the points to go through, in place of those that a run without faults shows. A replay file has one that failed for each finding."`
	Together bool    `file:"together" doc:"With each and times: hit up to six kinds of request in one run, each that many times, and go through them one by one only after a failure. That is far cheaper, and fit for finding leaks. But the retry of one write can hide that another is never retried."`
}

// Point is where a sweep aims its fault in one run.
type Point struct {
	Match
	After int `file:"after,min=0" doc:"Let this many such requests pass first. It does not count with together."`
}

// Sweep is the value of `each`. The scenario is run once for each request, or kind of request, of that sort, with the
// fault aimed at it.
type Sweep string

// The sweeps. An input is a resource that a probe, a join or a leave writes.
const (
	EachWrite Sweep = "write"
	EachRead  Sweep = "read"
	EachWatch Sweep = "watch"
	EachInput Sweep = "input"
)

// WatchEffect is what a fault does to open watches.
type WatchEffect string

// The effects on open watches.
const (
	WatchEnd    WatchEffect = "end"
	WatchReset  WatchEffect = "reset"
	WatchExpire WatchEffect = "expire"
	WatchStall  WatchEffect = "stall"
	// WatchBlackHole silences the connection under a watch for good.
	WatchBlackHole WatchEffect = "blackhole"
)

// Effect is what a fault does. The proxy carries it out, and all other code knows it only by its traits.
type Effect struct {
	// Key is how a file asks for it, such as "status" or "watch stall".
	Key string
	history.Traits
	// Example is a fault with this effect and nothing else.
	Example Fault
	// Unnoticed is how long a correct client may take to find out that it was hit.
	Unnoticed time.Duration

	// AllowsProgress means that a correct subject gets all its work done while the fault lasts.
	AllowsProgress bool
	// letsGo means that the effect releases a held request after a fixed time.
	letsGo  bool
	isAsked func(Fault) bool
	detail  func(Fault) string
	fits    func(*history.Request) bool
}

// Fits reports whether a real API server could do that to the request.
func (e Effect) Fits(r *history.Request) bool { return e.fits == nil || e.fits(r) }

// Effects lists every effect. The first of a family stands for it in generated scenarios.
func Effects() []Effect {
	return []Effect{
		{
			Key: "status", Traits: history.Traits{Family: "fail", Fails: true}, Example: Fault{Status: http.StatusInternalServerError},
			isAsked: func(f Fault) bool { return f.Status != 0 }, detail: func(f Fault) string { return fmt.Sprint(f.Status) },
		},
		{
			Key: "hang", Traits: history.Traits{Family: "hold", Holds: true}, Example: Fault{Hang: true},
			isAsked: func(f Fault) bool { return f.Hang },
		},
		{
			Key: "delay", Traits: history.Traits{Family: "hold", Holds: true}, Example: Fault{Delay: time.Second}, letsGo: true, AllowsProgress: true,
			isAsked: func(f Fault) bool { return f.Delay != 0 }, detail: func(f Fault) string { return yamlfile.FormatDuration(f.Delay) },
		},
		{
			Key: "loseResponse", Traits: history.Traits{Family: "lose", Fails: true, MayCommit: true}, Example: Fault{LoseResponse: true},
			isAsked: func(f Fault) bool { return f.LoseResponse },
		},
		{
			Key: "kill", Traits: history.Traits{Family: "kill", Fails: true, MayCommit: true, Kills: true}, Example: Fault{Kill: true},
			isAsked: func(f Fault) bool { return f.Kill },
		},
		{
			Key: "conflict", Traits: history.Traits{Family: "conflict", Fails: true, Meddles: true}, Example: Fault{Conflict: true},
			isAsked: func(f Fault) bool { return f.Conflict },
			fits: func(r *history.Request) bool {
				return (r.Verb == "update" || r.Verb == "patch" || r.Verb == "delete") && !r.Unconditional
			},
		},
		{
			Key: "pageSize", Traits: history.Traits{Family: "page"}, Example: Fault{PageSize: 1}, AllowsProgress: true,
			isAsked: func(f Fault) bool { return f.PageSize != 0 }, detail: func(f Fault) string { return fmt.Sprint(f.PageSize) },
			fits: func(r *history.Request) bool { return r.Paged },
		},
		{
			Key: "lag", Traits: history.Traits{Family: "lag", Silences: true, Skews: true}, Example: Fault{Lag: 500 * time.Millisecond}, AllowsProgress: true,
			isAsked: func(f Fault) bool { return f.Lag != 0 }, detail: func(f Fault) string { return yamlfile.FormatDuration(f.Lag) },
			fits: (*history.Request).IsWatch,
		},
		onWatches(WatchEnd, history.Traits{Fails: true, Cuts: true}, 0),
		onWatches(WatchReset, history.Traits{Fails: true, Cuts: true}, 0),
		onWatches(WatchExpire, history.Traits{Fails: true, Cuts: true}, 0),
		onWatches(WatchStall, history.Traits{Silences: true}, 0),
		onWatches(WatchBlackHole, history.Traits{Fails: true, Cuts: true}, 2*time.Minute),
	}
}

func onWatches(how WatchEffect, traits history.Traits, unnoticed time.Duration) Effect {
	traits.Family = string(how)
	return Effect{
		Key: "watch " + string(how), Traits: traits, Example: Fault{Watch: how}, Unnoticed: unnoticed,
		isAsked: func(f Fault) bool { return f.Watch == how },
	}
}

// GapTraits returns the traits of a gap, which the history records as a fault.
func GapTraits() history.Traits {
	return history.Traits{Family: "gap", Holds: true, Silences: true, Cuts: true}
}

// OldViewTraits returns the traits of a rewind's old view, which the history records as a fault too.
func OldViewTraits() history.Traits {
	return history.Traits{Family: "rewind", Silences: true, Rewinds: true}
}

// Effect returns the fault's effect. A valid fault has exactly one; for any other it returns the zero Effect.
func (f Fault) Effect() Effect {
	if asked := slices.DeleteFunc(Effects(), func(e Effect) bool { return !e.isAsked(f) }); len(asked) == 1 {
		return asked[0]
	}
	return Effect{}
}

// Describe says what the fault does, such as "status 500".
func (f Fault) Describe() string {
	effect := f.Effect()
	if effect.detail == nil {
		return effect.Key
	}
	return effect.Key + " " + effect.detail(f)
}

// Lifetime is how a fault ends if nothing heals it.
type Lifetime int

// The lifetimes.
const (
	UntilHealed Lifetime = iota
	// UntilAbandoned is for a fault with `times` that holds what it hits. It ends only if the callers give up.
	UntilAbandoned
	Counted
	Timed
	// Once ends the watches that are open, or else the first that opens.
	Once
)

// Lifetime says how the fault ends.
func (f Fault) Lifetime() Lifetime {
	switch effect := f.Effect(); {
	case f.For > 0:
		return Timed
	case f.Times > 0 && (effect.Holds && !effect.letsGo || effect.Silences):
		return UntilAbandoned
	case f.Times > 0:
		return Counted
	case effect.Cuts:
		return Once
	}
	return UntilHealed
}

// EndsByItself reports whether the fault ends without a heal, whatever the subject does.
func (f Fault) EndsByItself() bool {
	lifetime := f.Lifetime()
	return lifetime != UntilHealed && lifetime != UntilAbandoned
}
