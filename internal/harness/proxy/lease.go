package proxy

import (
	"time"

	"k8s.io/utils/ptr"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// recordLease notes the holder of the Lease in an answer, from which leader election is recognised.
func (x *exchange) recordLease(answer document) {
	if !x.request.IsForLease() || x.query.Get("dryRun") != "" {
		return
	}
	news := &history.Lease{Request: x.request.ID}
	if x.request.Verb != "delete" {
		object, _, _ := scheme.Codecs.UniversalDeserializer().Decode(answer, nil, nil)
		lease, isLease := object.(*coordinationv1.Lease)
		if !isLease {
			return
		}
		news.Holder, news.Version = ptr.Deref(lease.Spec.HolderIdentity, ""), answer.objectVersion()
		news.Duration = time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	}
	x.proxy.options.Record(history.Event{Lease: news})
}
