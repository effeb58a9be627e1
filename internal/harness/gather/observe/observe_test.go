package observe

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestGoroutinesAreReadFromPprof(t *testing.T) {
	for range 2 {
		go func() { <-t.Context().Done() }()
	}
	base := serve(t, pprof.Index)
	for _, suffix := range []string{"", "/", "/debug/pprof/"} {
		NewWithT(t).Eventually(func() ([]goruntime.StackCount, error) {
			return Goroutines(t.Context(), endpoint.NewClient(), subject.Endpoint{URL: base.URL + suffix}, "")
		}, time.Minute).Should(ContainElement(And(HaveField("Count", 2), HaveField("Stack.CreatedBy.Function", HaveSuffix(".TestGoroutinesAreReadFromPprof")))))
	}
}

func TestAnAnswerThatIsNoDumpIsNotZeroGoroutines(t *testing.T) {
	_, err := Goroutines(t.Context(), endpoint.NewClient(), serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }), "")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("no goroutine dump")))
}

func TestDescriptorsOfARealChild(t *testing.T) {
	if !CanCountDescriptors() {
		t.Skip("only Linux shows another process's descriptors")
	}
	g := NewWithT(t)
	file, err := os.Create(filepath.Join(t.TempDir(), "held"))
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	socket, err := listener.File()
	g.Expect(err).NotTo(HaveOccurred())
	defer socket.Close()
	child := exec.CommandContext(t.Context(), "cat")
	child.ExtraFiles = []*os.File{file, file, socket}
	stdin, err := child.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(child.Start()).To(Succeed())

	pids := []int{child.Process.Pid}
	g.Expect(Descriptors(pids, func(int) string { return "" })).To(ContainElements(
		history.Descriptor{Kind: "file", Target: file.Name(), Count: 2},
		HaveField("Kind", "pipe"),
		history.Descriptor{Kind: "socket", Target: fmt.Sprint("listening on port ", listener.Addr().(*net.TCPAddr).Port), Count: 1},
	))
	g.Expect(stdin.Close()).To(Succeed())
	g.Expect(child.Wait()).To(Succeed())
	g.Expect(Descriptors(pids, nil)).Error().To(HaveOccurred())
}

func TestSeriesThatNameANamespace(t *testing.T) {
	g := NewWithT(t)
	series, err := ReadSeries(t.Context(), endpoint.NewClient(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `up 1
work{namespace="team-a"} 1
work{namespace="team-ab"} 1
depth{queue="sync-team-a-2"} 1
item{key="team-a/web"} 1
build{owner="team-a"} 1
`)
	}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(series.Naming([]string{"team-a", "team-a-2", "team-b"}, Series{`build{owner="team-a"}`: nil})).To(Equal(map[string][]string{
		"team-a":   {`item{key="team-a/web"}`, `work{namespace="team-a"}`},
		"team-a-2": {`depth{queue="sync-team-a-2"}`},
	}))
	g.Expect(ReadSeries(t.Context(), endpoint.NewClient(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "<html>")
	}))).Error().To(HaveOccurred())
}

func TestADumpThatIsCutOffIsNoDump(t *testing.T) {
	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := strings.Repeat("goroutine 1 [select]:\n", 1<<15); ; {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	})
	NewWithT(t).Expect(Goroutines(t.Context(), endpoint.NewClient(), endless, "")).Error().To(MatchError(ContainSubstring("cut off")))
}

func serve(t *testing.T, handler http.HandlerFunc) subject.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return subject.Endpoint{URL: server.URL}
}
