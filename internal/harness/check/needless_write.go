package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// NeedlessWrite is violated when a finished result is changed although no input has.
const NeedlessWrite = "needless-write"

var needlessWriteHelp = help{
	promise: "A restart, a relist or an edit that means nothing changes no finished result.",
	judged: []string{
		"A rest begins at a restart, a stop, a touch or a fault that cuts watches, if all work is finished and a kept step with " +
			"a \"for\" follows before any input changes. It ends with the next change, or the next call to a probe's URL.",
		"During a rest, the harness reads the target of each update, patch and delete before and after the write. Any change is " +
			"a violation, also of a time or of the order of a list, and also if it is undone later.",
		"Results are the objects that a probe found, and all others in a member's namespace or named for a member or its work.",
		"Before a violation counts, the same steps are run again, with the subject left alone for timeouts.served in place of " +
			"the restart, relist or touch. If it changes a Pod template or deletes an object just once in that time, it is left for three times as long.",
	},
	excused: []string{
		"A write that changes nothing on the server, and any change of a status.",
		"A field that the subject also changes while it is left alone, as a heartbeat or late work does. That does not cover a " +
			"Pod template that it changes again and again, or repeated deletes.",
		"After a touch, a write to the metadata that stores the input's new resourceVersion.",
		"Whatever an upgrade rewrites, which a note lists.",
		"A delete, if result-lost reports that resource.",
	},
	checkedWhen: "A kept step left a member idle during a rest.",
	findings:    "Resource, first field, and what it came after.",
	cannotSee: []string{
		"A rewrite that comes only at some restarts, or later than the kept step lasts.",
	},
	fix: "Derive a result from its inputs alone: no current time, random value or order of a map. Keep what you generate " +
		"once, and compare before you write.",
	rules: []section{pausesRule},
}

func (registry) NeedlessWrite() Check {
	const whyNotChecked = "no member with finished work was left idle after a restart, a relist or a touch"
	return Check{ID: NeedlessWrite, help: needlessWriteHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		lost := breachedResources(h, model.Stay)
		var despite history.Disturbance
		model.Replay(h, func(s *model.State, e history.Event) {
			switch w := e.Rewrite; {
			case e.Rest != nil:
				if despite = e.Rest.Despite; despite == history.Upgrade {
					despite = ""
				}
			case e.Outcome != nil && e.Outcome.Of == history.Idled:
				j.markCheckedIf(despite != "")
			case w != nil && despite != "" && (w.Fields != nil || !lost[w.Resource]):
				if fields := needlessFields(*w, h.RewritesAtRest); len(fields) > 0 {
					j.report(s, describeRewrite(s, w, fields, despite))
				}
			}
		})
	}}
}

// NeedlessWrites returns the violations of needless-write.
func NeedlessWrites(h *history.History) []result.Violation {
	return registry{}.NeedlessWrite().apply(h).violations
}

// wholeObject stands for a delete in a list of fields.
const wholeObject = ""

func fieldsOf(w history.Rewrite) []string {
	if w.Fields == nil {
		return []string{wholeObject}
	}
	return w.Fields
}

// needlessFields returns the fields of a rewrite that have no excuse.
func needlessFields(w history.Rewrite, atRest []history.Rewrite) []string {
	return slices.DeleteFunc(slices.Clone(fieldsOf(w)), func(field string) bool {
		times := mostRewrites(atRest, w.Resource, field)
		return times == 1 || times > 1 && !disrupts(field) || w.NotesVersion && strings.HasPrefix(field, ".metadata.")
	})
}

func disrupts(field string) bool {
	return field == wholeObject || strings.HasPrefix(field, ".spec.template.")
}

// mostRewrites returns how often that field was changed in the object in which that was done most.
func mostRewrites(rewrites []history.Rewrite, resource, field string) (most int) {
	times := map[[2]string]int{}
	for _, w := range rewrites {
		if object := [2]string{w.Namespace, w.Name}; w.Resource == resource && slices.Contains(fieldsOf(w), field) {
			times[object]++
			most = max(most, times[object])
		}
	}
	return most
}

// HasSingleDisruption reports whether a Pod template was changed, or an object deleted, exactly once.
func HasSingleDisruption(rewrites []history.Rewrite) bool {
	return slices.ContainsFunc(rewrites, func(w history.Rewrite) bool {
		return slices.ContainsFunc(fieldsOf(w), func(field string) bool { return disrupts(field) && mostRewrites(rewrites, w.Resource, field) == 1 })
	})
}

func describeRewrite(s *model.State, w *history.Rewrite, fields []string, despite history.Disturbance) result.Violation {
	v := result.Violation{
		Process: w.Process, Identity: result.Identity{Resource: w.Resource, Field: withoutTenants(s, fields[0]), Trigger: string(despite)},
		Message: fmt.Sprintf("%s changes a finished result after a %s, although no input has changed", w.Process, despite),
	}
	if _, isTenant := s.Tenant(w.Namespace); isTenant {
		v.Namespace = w.Namespace
	}
	for _, field := range fields {
		v.Evidence = append(v.Evidence, fmt.Sprintf("%s %s: %s", w.Resource, w.Name, cmp.Or(field, "deleted")))
	}
	return v
}
