package launch

import (
	"context"
	"io"
	"net"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

func TestAForwardedPortIsHandedOverWhileItsListenerStaysOpen(t *testing.T) {
	g, p := NewWithT(t), &ports{}
	t.Cleanup(p.release)
	port, err := p.named("web")
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{"old", "new"} {
		g.Expect(p.forward(port, func(context.Context) (net.Conn, error) {
			near, far := net.Pipe()
			go func() { _, _ = io.WriteString(far, name); _ = far.Close() }()
			return near, nil
		})).To(Succeed())
		conn, err := net.Dial("tcp", child.Loopback(port))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(io.ReadAll(conn)).To(BeEquivalentTo(name))
		g.Expect(conn.Close()).To(Succeed())
	}
	p.stopForwarding(slices.Values([]int{port}))
	g.Expect(p.inlets).To(BeEmpty())
}
