package proxy

import (
	"fmt"
	"math"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// status answers with an error in place of the API server.
func status(spec scenario.Fault) effect {
	return effect{
		// No real server answers a streaming list with 410, and client-go would retry it with no pause.
		selects: func(r *history.Request) bool { return spec.Status != http.StatusGone || !r.StreamingList },
		onRequest: func(x *exchange, _ <-chan struct{}) bool {
			reply := newStatus(spec.Status, fmt.Sprintf("status %d injected by kubechurn fault %q", spec.Status, spec.Name))
			reply.Details = &metav1.StatusDetails{
				Group: x.request.Group, Kind: x.request.Resource, Name: x.request.Name,
				RetryAfterSeconds: int32(math.Ceil(spec.RetryAfter.Seconds())),
			}
			x.recordResponse(history.Response{Status: spec.Status, Injected: true})
			x.writeStatus(reply)
			return false
		},
	}
}
