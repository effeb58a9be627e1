package proxy

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"sync"

	"github.com/gorilla/websocket"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// tokenProtocol starts the subprotocol in which a client that cannot set headers sends its token.
const tokenProtocol = "base64url.bearer.authorization.k8s.io."

// socket is a watch over WebSocket. The API server is asked for an ordinary watch, so every fault acts as on any other.
type socket struct {
	// protocols are those that the caller offered, without its token.
	protocols []string
	// leave cancels the request's context. net/http no longer does that once the connection is hijacked.
	leave  context.CancelFunc
	conn   *websocket.Conn
	reader sync.WaitGroup
}

// expectSocket prepares to forward a WebSocket handshake as a plain watch. It keeps the offered subprotocols for the
// answer.
func (x *exchange) expectSocket() {
	ctx, leave := context.WithCancel(x.context())
	x.socket, x.in = &socket{leave: leave}, x.in.Clone(ctx)
	for _, protocol := range websocket.Subprotocols(x.in) {
		encoded, isToken := strings.CutPrefix(protocol, tokenProtocol)
		if !isToken {
			x.socket.protocols = append(x.socket.protocols, protocol)
		} else if token, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
			x.in.Header.Set("Authorization", "Bearer "+string(token))
		}
	}
}

// acceptSocket completes the WebSocket handshake, instead of sending the answer's header.
func (x *exchange) acceptSocket(response history.Response) {
	s := x.socket
	upgrader := websocket.Upgrader{Subprotocols: s.protocols, CheckOrigin: func(*http.Request) bool { return true }}
	upgrader.Error = func(_ http.ResponseWriter, _ *http.Request, status int, cause error) { x.refuse(status, cause.Error()) }
	var err error
	if s.conn, err = upgrader.Upgrade(x.writer, x.in, nil); err != nil {
		return
	}
	x.recordResponse(response)
	s.reader.Go(func() {
		defer s.leave()
		// Reading also answers pings.
		for {
			if _, _, err := s.conn.NextReader(); err != nil {
				return
			}
		}
	})
}

// send delivers an event as one message, which needs no framing of its own.
func (s *socket) send(e encoding, frame []byte) {
	kind := websocket.TextMessage
	if e == (protobufFrames{}) {
		kind, frame = websocket.BinaryMessage, frame[lengthPrefix:]
	}
	if s.conn.WriteMessage(kind, frame) != nil {
		abort()
	}
}

// end sends the close frame that ends a watch cleanly. An aborted watch gets none.
func (s *socket) end() {
	_ = s.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
}

// closeSocket closes a hijacked connection and stops tracking it, as net/http would for any other.
func (x *exchange) closeSocket() {
	defer x.socket.leave()
	if x.conn.isHijacked() {
		_ = x.conn.Close()
		x.socket.reader.Wait()
		x.proxy.untrack(x.conn)
	}
}

func (c *connection) isHijacked() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state == http.StateHijacked
}
