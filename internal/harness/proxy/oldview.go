package proxy

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// OldView answers as an API server whose cache is behind: a list from version 0 shows the past, and the watch that
// follows it gets no events yet. Other reads, and all writes, stay live.
type OldView struct {
	proxy *Proxy
	fault *fault

	mu sync.Mutex
	// refused holds the collections whose streaming list has failed, and listed those that were shown the past.
	refused, listed map[collection]bool
	listedAt        time.Time
}

// OpenOldView makes the matching lists show the cluster as it was at a revision.
func (p *Proxy) OpenOldView(name string, match scenario.Match, revision uint64) *OldView {
	v := &OldView{proxy: p, refused: map[collection]bool{}, listed: map[collection]bool{}}
	refuse := status(scenario.Fault{Name: name, Status: http.StatusInternalServerError}).onRequest
	traits := scenario.OldViewTraits()
	traits.Skews = match.Resource != ""
	v.fault = p.faults.arm(scenario.Fault{Name: name, Match: match}, strings.TrimSuffix("old view of "+match.Resource, " of "), traits, effect{
		selects: v.selects,
		onRequest: func(x *exchange, ended <-chan struct{}) bool {
			v.mu.Lock()
			defer v.mu.Unlock()
			switch r := x.request; {
			case r.StreamingList:
				// A streaming list is never allowed to be stale, so fail it. client-go then lists from version 0.
				v.refused[collectionOf(r)] = true
				return refuse(x, ended)
			case r.AnyVersion:
				v.listed[collectionOf(r)], v.listedAt = true, time.Now()
				x.query.Set("resourceVersion", strconv.FormatUint(revision, 10))
				x.query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
				x.query.Del("limit")
				x.useQuery()
			}
			return true
		},
	})
	return v
}

func (v *OldView) selects(r *history.Request) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case r.IsForLease():
		return false
	case r.StreamingList:
		return !v.refused[collectionOf(r)] || v.listed[collectionOf(r)]
	}
	return r.AnyVersion || r.IsWatch() && v.listed[collectionOf(r)]
}

// LastShown is when a list was last shown the past. It is zero if none was.
func (v *OldView) LastShown() time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.listedAt
}

// CatchUp ends the view for the chosen requests. Their watches then get all the events that were withheld.
func (v *OldView) CatchUp(chosen func(*history.Request) bool) {
	in := v.proxy.faults
	in.mu.Lock()
	defer in.mu.Unlock()
	if v.fault == nil {
		return
	}
	v.fault.spares = chosen
	for _, s := range in.streams {
		if chosen(s.request) {
			s.unsilence(v.fault)
		}
	}
}

// Close ends the view.
func (v *OldView) Close() { v.proxy.faults.heal(func(f *fault) bool { return f == v.fault }) }
