package proxy

import (
	"io"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// loseResponse fails a request that the API server has carried out.
func loseResponse() effect {
	return effect{onAnswer: (*exchange).lose}
}

func (x *exchange) lose(response history.Response) {
	x.recordResponse(history.Response{Injected: true, Lost: response.Status, Created: response.Created})
	if x.in.ProtoMajor == 1 {
		// Clients take a close before the first byte for a stale keep-alive, and may silently send the request again.
		_, _ = io.WriteString(x.conn.tls, "HTTP/1.1")
	}
	abort()
}
