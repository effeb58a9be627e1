package check

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// route says how a run's way to its end state may rightly differ from that of its baseline runs.
type route struct {
	// otherInputs means that the subject saw other states of an input on the way: it may have missed an edit, or have
	// been shown the time before one, or the baseline runs had no edits.
	otherInputs bool
	// mayBeRefused means that one of those states is not promised. Whether the subject accepts it may then depend on the
	// state before, so a difference is only a note.
	mayBeRefused bool
	// oldView means that the subject was shown the past, and skewed that some of its caches were behind the others.
	oldView, skewed bool
	// behind means that some cache may have been out of date, for either of those reasons or because a watch was silent or cut.
	behind bool
	// podsFailed means that timing decides how often the subject has replaced something, or run a command again.
	podsFailed bool
	// readLive holds the resources that it read past its caches during an old view. It saw those as they were then.
	readLive map[string]bool
}

func routeOf(h *history.History) (r route) {
	r.readLive = map[string]bool{}
	openView := ""
	for _, e := range h.Events {
		switch f, read := e.Fault, e.Request; {
		case e.Pods != nil:
			r.podsFailed = true
		case f != nil && f.Phase == history.Ended && f.Name == openView:
			openView = ""
		case f != nil:
			r.behind = r.behind || f.Rewinds || f.Skews || f.Silences || f.Cuts
			if r.oldView, r.skewed = r.oldView || f.Rewinds, r.skewed || f.Skews; f.Rewinds {
				openView = f.Name
			}
		case read != nil && openView != "" && read.IsRead() && !read.IsWatch() && !read.AnyVersion:
			r.readLive[read.GroupResource()] = true
		}
	}
	edits := h.Edits()
	skipsStates := h.CreatedSo || slices.ContainsFunc(edits, func(e *history.Edit) bool { return e.Overtakes })
	r.otherInputs = skipsStates || r.oldView && len(edits) > 0
	r.mayBeRefused = skipsStates && slices.ContainsFunc(edits, func(e *history.Edit) bool { return !e.Promised })
	return r
}
