package proxy_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

const cutOff = "cut off"

func overSockets(t *testing.T, test func(*rig)) { over(t, test, wire{}, wire{protobuf: true}) }

// dial returns the status of the handshake, or 0 if it got no answer. Over protobuf, the token is a subprotocol.
func (r *rig) dial(version string) (*websocket.Conn, int) {
	config := r.config(subject)
	trust, err := rest.TLSConfigFor(config)
	r.Expect(err).NotTo(HaveOccurred())
	dialer, header := websocket.Dialer{TLSClientConfig: trust}, http.Header{"Accept": {config.ContentType}}
	if r.protobuf {
		dialer.Subprotocols = []string{"base64url.bearer.authorization.k8s.io." + base64.RawURLEncoding.EncodeToString([]byte(shared.token)), "binary.k8s.io"}
	} else {
		header.Set("Authorization", "Bearer "+shared.token)
	}
	address := fmt.Sprintf("wss%s/api/v1/namespaces/%s/configmaps?watch=true&resourceVersion=%s", strings.TrimPrefix(config.Host, "https"), r.namespace, version)
	conn, answer, err := dialer.DialContext(r.ctx, address, header)
	if answer == nil {
		return nil, 0
	}
	defer answer.Body.Close()
	if err == nil {
		r.t.Cleanup(func() { _ = conn.Close() })
		r.Expect(conn.SetReadDeadline(time.Now().Add(patience))).To(Succeed())
		r.Expect(conn.Subprotocol()).To(Equal(pick(r.protobuf, "binary.k8s.io", "")))
	}
	return conn, answer.StatusCode
}

// liveSocket returns a watch that has delivered an event.
func (r *rig) liveSocket() *websocket.Conn {
	conn, status := r.dial(r.listVersion(from("")))
	r.Expect(status).To(Equal(http.StatusSwitchingProtocols))
	r.put("first")
	r.expectMessages(conn, "ADDED first")
	return conn
}

func (r *rig) expectMessages(conn *websocket.Conn, want ...string) {
	r.t.Helper()
	for _, next := range want {
		r.Expect(r.nextMessage(conn)).To(Equal(next))
	}
}

func (r *rig) nextMessage(conn *websocket.Conn) string {
	kind, message, err := conn.ReadMessage()
	switch {
	case websocket.IsCloseError(err, websocket.CloseNormalClosure):
		return ended
	case os.IsTimeout(err):
		return "silence"
	case err != nil:
		return cutOff
	}
	var event metav1.WatchEvent
	r.Expect(kind).To(Equal(pick(r.protobuf, websocket.BinaryMessage, websocket.TextMessage)))
	r.Expect(pick(r.protobuf, event.Unmarshal, func(data []byte) error { return json.Unmarshal(data, &event) })(message)).To(Succeed())
	object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), event.Object.Raw)
	r.Expect(err).NotTo(HaveOccurred())
	if status, failed := object.(*metav1.Status); failed {
		return event.Type + " " + string(status.Reason)
	}
	return event.Type + " " + object.(*corev1.ConfigMap).Name
}

func TestASocketIsInTheLedgerUntilItsCallerLeaves(t *testing.T) {
	overSockets(t, func(r *rig) {
		conn := r.liveSocket()
		r.proxy.CloseIdle()
		r.put("a")
		r.expectMessages(conn, "ADDED a")
		r.Expect(r.openWatches()).To(BeEquivalentTo(1))
		r.Expect(conn.Close()).To(Succeed())
		r.awaitNoOpenWatch()
	})
}

func TestEveryEffectReachesASocket(t *testing.T) {
	cuts := func(want ...string) func(*rig, scenario.Fault) {
		return func(r *rig, f scenario.Fault) {
			conn := r.liveSocket()
			r.arm(f, "watch")
			r.expectMessages(conn, want...)
		}
	}
	answers := func(want int) func(*rig, scenario.Fault) {
		return func(r *rig, f scenario.Fault) {
			r.arm(f, "watch")
			_, status := r.dial("")
			r.Expect(status).To(Equal(want))
		}
	}
	tests := map[string]func(*rig, scenario.Fault){
		"status": answers(http.StatusInternalServerError), "delay": answers(http.StatusSwitchingProtocols), "loseResponse": answers(0), "kill": answers(0),
		"watch end": cuts(ended), "watch reset": cuts(cutOff), "watch expire": cuts(expired, ended),
		"hang": func(r *rig, f scenario.Fault) {
			f.For = time.Millisecond
			answers(http.StatusSwitchingProtocols)(r, f)
		},
		"watch stall": func(r *rig, f scenario.Fault) {
			conn := r.liveSocket()
			r.arm(f, "watch")
			r.put("a")
			r.proxy.Heal("f")
			r.expectMessages(conn, "ADDED a")
		},
		"lag": func(r *rig, f scenario.Fault) {
			conn := r.liveSocket()
			r.arm(f, "watch")
			sent := time.Now()
			r.put("a")
			r.expectMessages(conn, "ADDED a")
			r.Expect(time.Since(sent)).To(BeNumerically(">=", f.Lag))
		},
		"watch blackhole": func(r *rig, f scenario.Fault) {
			conn := r.liveSocket()
			r.arm(f, "watch")
			r.put("a")
			r.Expect(conn.SetReadDeadline(time.Now().Add(300 * time.Millisecond))).To(Succeed())
			r.expectMessages(conn, "silence")
			r.Expect(conn.Close()).To(Succeed())
			r.awaitNoOpenWatch()
		},
	}
	for _, effect := range scenario.Effects() {
		if !effect.Fits(&history.Request{Verb: "watch"}) {
			continue
		}
		for _, w := range []wire{{}, {protobuf: true}} {
			t.Run(effect.Key+" "+w.String(), func(t *testing.T) {
				t.Parallel()
				r := newRig(t, w, func(o *proxy.Options) { o.Kill = func(string) {} })
				r.Expect(tests).To(HaveKey(effect.Key))
				tests[effect.Key](r, effect.Example)
				r.Expect(r.life("f")).To(HavePrefix("armed hit"))
			})
		}
	}
}

func TestAGapWithholdsASocketsEventsAndExpiresIt(t *testing.T) {
	overSockets(t, func(r *rig) {
		old := r.listVersion(from(""))
		conn := r.liveSocket()
		closeGap := r.openGap()
		r.put("unseen")
		closeGap()
		r.expectMessages(conn, expired, ended)
		resumed, _ := r.dial(old)
		r.expectMessages(resumed, expired, ended)
	})
}
