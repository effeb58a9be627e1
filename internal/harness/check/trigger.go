package check

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// A trigger is what led to a violation, and is part of its finding's identity. So that one bug keeps its ID from run to
// run, a trigger rests on what the harness did and on coarse facts about the subject's requests, and never on timing.

// minRetryAttempts is how often a request must have failed to count as retried. Fewer attempts may only be due to a few
// events in a row.
const minRetryAttempts = 4

const upgrade = string(history.Upgrade)

// triggerLog remembers, during a replay, what has happened so far that could trigger a violation.
type triggerLog struct {
	requests failedRequests
	// These say how the subject may have missed a change.
	sawOldView, wasRestarted, hadWatchGap bool
	// sawSkewedView means that an old view was of one resource only.
	sawSkewedView bool
	// deleted holds the namespaces that have been deleted at some time.
	deleted map[string]bool
	// changedAt is when each piece of work was last given, updated or damaged, and joinedAt when each tenant last joined.
	changedAt map[history.WorkID]time.Duration
	joinedAt  map[string]time.Duration
	// latestWrite has the subject's latest write in each namespace, with "" for the cluster-scoped ones.
	latestWrite map[string]time.Duration
	// hadReadHit means that a fault has hit a list or a watch.
	hadReadHit bool
	// foughtOver holds the resources from which the subject has taken what a stranger had added. hadStranger means that one has acted.
	foughtOver  map[string]bool
	hadStranger bool
	// podFailures says how the Pods of each tenant have failed. installed is what a step has installed, if anything.
	podFailures map[string][]string
	installed   string
}

// replayWithTriggers is model.Replay for a check that needs triggers.
func replayWithTriggers(h *history.History, visit func(*model.State, history.Event, *triggerLog)) {
	t := newTriggerLog()
	model.Replay(h, func(s *model.State, e history.Event) {
		t.see(s, e)
		visit(s, e, t)
	})
}

// eachObligation calls visit for each obligation of those kinds, as it is decided. It leaves out those that lapse.
func eachObligation(h *history.History, visit func(*model.State, model.Obligation, *triggerLog), kinds ...model.Kind) {
	t := newTriggerLog()
	model.ReplayObligations(h, t.see, func(s *model.State, o model.Obligation) {
		if o.Status != model.Lapsed && slices.Contains(kinds, o.Must) {
			visit(s, o, t)
		}
	})
}

func newTriggerLog() *triggerLog {
	return &triggerLog{
		requests: failedRequests{}, deleted: map[string]bool{}, foughtOver: map[string]bool{}, podFailures: map[string][]string{},
		changedAt: map[history.WorkID]time.Duration{}, joinedAt: map[string]time.Duration{}, latestWrite: map[string]time.Duration{},
	}
}

func (t *triggerLog) see(s *model.State, e history.Event) {
	t.requests.see(s, e)
	if f := e.Fault; f != nil && f.Phase == history.Armed {
		t.sawOldView, t.hadWatchGap = t.sawOldView || f.Rewinds, t.hadWatchGap || f.Cuts
		t.sawSkewedView = t.sawSkewedView || f.Rewinds && f.Skews
	}
	if e.Tenant != nil && e.Tenant.Change == history.Deleted {
		t.deleted[e.Tenant.Namespace] = true
	}
	t.wasRestarted = t.wasRestarted || e.Process != nil && e.Process.EndsLife()
	switch {
	case e.Pods != nil && e.Pods.Become != "" && e.Pods.Become != "healthy":
		t.podFailures[e.Pods.Namespace] = append(t.podFailures[e.Pods.Namespace], e.Pods.Become)
	case e.Stranger != nil:
		t.hadStranger = true
	case e.Intrusion != nil && e.Intrusion.What == history.RemovedField:
		t.foughtOver[e.Intrusion.Resource] = true
	case e.Installing:
		t.installed = map[history.Start]string{history.PreviousRelease: upgrade, history.NoOptionalCRDs: "optional CRDs came"}[s.Start()]
	case e.Work != nil:
		t.changedAt[e.Work.ID] = e.At
	case e.Tenant != nil && e.Tenant.Change == history.Joined:
		t.joinedAt[e.Tenant.Namespace] = e.At
	case e.Request != nil && e.Request.IsWork():
		t.latestWrite[e.Request.Namespace] = e.At
	case e.Fault != nil && e.Fault.Phase == history.Hit:
		r := s.Request(e.Fault.Request)
		t.hadReadHit = t.hadReadHit || r != nil && (r.Verb == "list" || r.IsWatch())
	}
}

// causeIfIdle returns the cause if the subject has written nothing that could be about the tenant since then, and has
// no request about it that fails. A subject that did either has noticed, and the cause is another.
func (t *triggerLog) causeIfIdle(s *model.State, namespace string, since time.Duration, cause string) string {
	if max(t.latestWrite[namespace], t.latestWrite[""]) > since || t.hasFailing(s, namespace) {
		return ""
	}
	return cause
}

func (t *triggerLog) hasFailing(s *model.State, namespace string) bool {
	return slices.ContainsFunc(t.requests.about(s, namespace, ""), func(f *failedRequest) bool { return f.stillFails })
}

// interruption names the most serious break in the subject's view of the cluster so far, or returns "".
func (t *triggerLog) interruption() string {
	switch {
	case t.sawOldView:
		return "old view"
	case t.installed == upgrade:
		return upgrade
	case t.wasRestarted:
		return "restart"
	case t.hadWatchGap:
		return "watch gap"
	}
	return ""
}

// howItReturned says how a tenant that has been a member before came to be one again.
func (t *triggerLog) howItReturned(namespace string) string {
	if t.deleted[namespace] {
		return "re-created namespace"
	}
	return "rejoin"
}

// faultsThatHit lists the families of the faults that have hit the tenant's requests or cluster-wide ones. It leaves
// out the faults that triggerLog.interruption names.
func faultsThatHit(s *model.State, namespace string) string {
	hit := slices.DeleteFunc(s.Faults(), func(f model.FaultState) bool {
		_, aimsAtATenant := s.Tenant(f.Namespace)
		return !f.EverHit || f.Cuts || f.Rewinds || f.Kills || aimsAtATenant && namespace != "" && f.Namespace != namespace
	})
	return faultFamilies(hit)
}

func faultFamilies(faults []model.FaultState) string {
	if len(faults) == 0 {
		return ""
	}
	return "fault (" + setOf(faults, func(f model.FaultState) string { return f.Family }) + ")"
}

// givenUp describes the requests about a tenant that a fault failed, and that have not got through since.
type givenUp struct {
	isWrite bool
	// resources lists the requests' resources in alphabetical order. trigger is empty if there are no such requests.
	resources, trigger string
	// isRetried means that the subject has not given up: the fault goes on, or the API server refuses the retries.
	isRetried bool
}

// cause returns the text if the history bears it out.
func (g givenUp) cause(text string) string {
	if g.isRetried {
		return ""
	}
	return text
}

// givenUp finds the requests that the subject seems to have given up on. It looks only at writes if there are any, and
// among those only at writes to the result's own resource if there are any.
func (t *triggerLog) givenUp(s *model.State, namespace, resultResource string) givenUp {
	open := slices.DeleteFunc(t.requests.about(s, namespace, ""), func(f *failedRequest) bool { return !f.stillFails || f.fault == "" })
	open = narrowTo(open, func(f *failedRequest) bool { return f.request.IsWork() })
	if len(open) == 0 {
		return givenUp{}
	}
	isRetried := !slices.ContainsFunc(open, func(f *failedRequest) bool { return !f.isRefused && !s.Fault(f.fault).Active })
	if !open[0].request.IsWork() {
		return givenUp{
			isRetried: isRetried,
			resources: setOf(open, func(f *failedRequest) string { return f.request.GroupResource() }),
			trigger:   "failed read (" + setOf(open, func(f *failedRequest) string { return s.Fault(f.fault).Family }) + ")",
		}
	}
	open = narrowTo(open, func(f *failedRequest) bool { return f.request.GroupResource() == resultResource })
	d := givenUp{isWrite: true, isRetried: isRetried, resources: setOf(open, func(f *failedRequest) string { return f.request.FullResource() })}
	switch {
	case slices.ContainsFunc(open, func(f *failedRequest) bool { return s.Fault(f.fault).Meddles }):
		d.trigger = "conflict"
	case slices.ContainsFunc(open, func(f *failedRequest) bool { return f.failures >= minRetryAttempts }):
		d.trigger = "failed write given up after several attempts"
	default:
		d.trigger = "failed write given up at once"
	}
	return d
}

// narrowTo returns the things that are wanted, or all of them if none is.
func narrowTo[T any](things []T, isWanted func(T) bool) []T {
	if wanted := slices.DeleteFunc(slices.Clone(things), func(thing T) bool { return !isWanted(thing) }); len(wanted) > 0 {
		return wanted
	}
	return things
}

// triggerOf joins the circumstances that are not empty.
func triggerOf(circumstances ...string) string {
	return strings.Join(slices.DeleteFunc(circumstances, func(c string) bool { return c == "" }), ", ")
}

// readOrWrite names the kind of a request, for a trigger.
func readOrWrite(r *history.Request) string {
	if r.IsRead() {
		return "read"
	}
	return "write"
}

// setOf joins the names of things, sorted and without repeats, so that their order and number do not change an ID.
func setOf[T any](things []T, nameOf func(T) string) string {
	var names []string
	for _, thing := range things {
		names = append(names, nameOf(thing))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// groupBy sorts things by a key, and keeps their order within each.
func groupBy[T any](things []T, keyOf func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, thing := range things {
		groups[keyOf(thing)] = append(groups[keyOf(thing)], thing)
	}
	return groups
}

var nameInText = regexp.MustCompile(`[a-z0-9]+(-[a-z0-9]+)*`)

// withoutTenants replaces each tenant's name in a text with a placeholder, because the names differ from cycle to
// cycle.
func withoutTenants(s *model.State, text string) string {
	return nameInText.ReplaceAllStringFunc(text, func(name string) string {
		// A tenant's name may be only a part of it, as in "team-a-quota".
		words := strings.Split(name, "-")
		for length := len(words); length > 0; length-- {
			for from := 0; from+length <= len(words); from++ {
				if _, isTenant := s.Tenant(strings.Join(words[from:from+length], "-")); isTenant {
					return strings.Join(slices.Replace(words, from, from+length, "$(NAMESPACE)"), "-")
				}
			}
		}
		return name
	})
}
