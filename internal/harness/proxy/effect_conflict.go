package proxy

import (
	"net/http"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// conflict has another write come first. A 409 without one would strand a subject that rightly waits for that write's event.
func conflict(spec scenario.Fault) effect {
	refuse := status(scenario.Fault{Name: spec.Name, Status: http.StatusConflict}).onRequest
	return effect{
		selects: spec.Effect().Fits,
		onRequest: func(x *exchange, ended <-chan struct{}) bool {
			// An object that is gone cannot conflict.
			return !x.proxy.options.Meddle(x.context(), x.request) || refuse(x, ended)
		},
	}
}
