package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	connections "github.com/kubechurn/kubechurn/internal/harness/plane/relay"
)

// isExec reports whether the request opens a command in a Pod, over SPDY or WebSocket.
func (x *exchange) isExec() bool {
	return x.request.GroupResource() == "pods" && x.request.Subresource == "exec" && x.in.Header.Get("Upgrade") != ""
}

// forwardExec passes the handshake on, and then joins the two connections. Faults act only on the handshake.
func (x *exchange) forwardExec() {
	out := x.outgoing(x.context())
	for _, name := range []string{"Connection", "Upgrade", "Sec-Websocket-Protocol"} {
		out.Header[name] = x.in.Header[name]
	}
	answer, err := x.proxy.options.Upstream.upgrades.RoundTrip(out)
	if err != nil {
		x.badGateway(err)
		return
	}
	defer answer.Body.Close()
	server, isUpgraded := answer.Body.(io.ReadWriteCloser)
	if !isUpgraded || answer.StatusCode != http.StatusSwitchingProtocols {
		x.relayWhole(answer)
		return
	}
	response := history.Response{Status: answer.StatusCode}
	x.applyAnswerFaults(response)
	var caller net.Conn
	if caller, _, err = http.NewResponseController(x.writer).Hijack(); err != nil {
		abort()
	}
	defer x.proxy.untrack(x.conn)
	x.recordResponse(response)
	// A caller that has left ends the relay at once.
	_, _ = fmt.Fprintf(caller, "HTTP/1.1 %s\r\n", answer.Status)
	_ = answer.Header.Write(caller)
	_, _ = io.WriteString(caller, "\r\n")
	connections.Join(x.proxy.ctx, caller, server)
}
