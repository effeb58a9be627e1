package observe

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const patience = time.Minute

type parking[T any] struct{ gate chan T }

func (p *parking[T]) wait() { <-p.gate }

// park leaves n goroutines in one generic method until release is called or the test ends.
func park(t *testing.T, n int) (release func()) {
	p := &parking[int]{gate: make(chan int)}
	var parked sync.WaitGroup
	for range n {
		parked.Add(1)
		go func() {
			defer parked.Done()
			p.wait()
		}()
	}
	release = sync.OnceFunc(func() { close(p.gate); parked.Wait() })
	t.Cleanup(release)
	return release
}

func parked(n int) OmegaMatcher {
	return And(HaveField("Count", n),
		HaveField("Stack.CreatedBy", And(HaveField("Function", HaveSuffix("observe.park")), HaveField("File", HaveSuffix("observe_test.go")))),
		HaveField("Stack.Frames", ContainElement(And(HaveField("Function", HaveSuffix("(*parking[...]).wait")), HaveField("Line", BeNumerically(">", 0))))))
}

func serve(t *testing.T, handler http.HandlerFunc) subject.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return subject.Endpoint{URL: server.URL}
}

func TestARealDumpIsGroupedByStack(t *testing.T) {
	park(t, 3)
	NewWithT(t).Eventually(func() []StackCount {
		dump := make([]byte, 1<<20)
		return parseDump(string(dump[:runtime.Stack(dump, true)]), "")
	}, patience).Should(ContainElement(parked(3)))
}

func TestGoroutinesAreReadFromPprof(t *testing.T) {
	park(t, 2)
	base := serve(t, pprof.Index)
	for _, suffix := range []string{"", "/", "/debug/pprof/"} {
		NewWithT(t).Eventually(func() ([]StackCount, error) {
			return NewClient().Goroutines(t.Context(), subject.Endpoint{URL: base.URL + suffix}, "")
		}, patience).Should(ContainElement(parked(2)))
	}
}

func TestAnAnswerThatIsNoDumpIsNotZeroGoroutines(t *testing.T) {
	_, err := NewClient().Goroutines(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }), "")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("no goroutine dump")))
}

func TestAnOwnerCountsOnlyItsOwnGoroutines(t *testing.T) {
	g, owner, checkpoint := NewWithT(t), NewOwner(), NewCheckpoint()
	park(t, 4)
	NewOwner().Do(t.Context(), func(context.Context) { park(t, 8) })
	var release func()
	owner.Do(t.Context(), func(context.Context) { release = park(t, 2) })
	leaked := func() ([]StackCount, error) { return owner.Leaked(checkpoint) }

	g.Eventually(owner.Goroutines, patience).Should(ConsistOf(parked(2)))
	g.Eventually(leaked, patience).Should(ConsistOf(parked(2)))
	reworded := func(...goleak.Option) error { return errors.New("some remain") }
	g.Expect(owner.leaked(checkpoint, reworded)).To(ConsistOf(parked(2)))
	release()
	g.Eventually(owner.Goroutines, patience).Should(BeEmpty())
	g.Expect(leaked()).To(BeEmpty())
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
	series, err := NewClient().Series(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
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
	g.Expect(NewClient().Series(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "<html>")
	}))).Error().To(HaveOccurred())
}

func TestTokensAndCertificates(t *testing.T) {
	g, client := NewWithT(t), NewClient()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	g.Expect(client.Fetch(t.Context(), subject.Endpoint{URL: server.URL, Token: "t0k", Insecure: true})).To(BeEquivalentTo("Bearer t0k"))
	address := strings.Replace(server.URL, "//", "//user:hush@", 1) + "/?key=hush"
	g.Expect(client.Fetch(t.Context(), subject.Endpoint{URL: address})).Error().To(MatchError(And(ContainSubstring("certificate"), Not(ContainSubstring("hush")))))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	})
	NewWithT(t).Expect(NewClient().Fetch(t.Context(), endpoint)).Error().To(MatchError(ContainSubstring("status 302")))
}

func TestLabelledGoroutinesAreCounted(t *testing.T) {
	dump, err := os.ReadFile("testdata/go1.27.3-goroutines.txt")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	asGo126 := strings.ReplaceAll(string(dump), "] {tenant: a}:", ` labels:{"tenant": "a"}]:`)
	for _, text := range []string{string(dump), asGo126} {
		g.Expect(parseDump(text, "")).To(ConsistOf(
			HaveField("Count", 1), And(HaveField("Count", 3), HaveField("Stack.CreatedBy.Function", "main.main.func1"))))
	}
}

func TestADumpThatIsCutOffIsNoDump(t *testing.T) {
	endless := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := strings.Repeat("goroutine 1 [select]:\n", 1<<15); ; {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
	})
	NewWithT(t).Expect(NewClient().Goroutines(t.Context(), endless, "")).Error().To(MatchError(ContainSubstring("cut off")))
}

func TestAnAbortedProgramsDumpIsRead(t *testing.T) {
	g := NewWithT(t)
	packed, err := os.ReadFile("testdata/go1.27.3-aborted.txt.gz")
	g.Expect(err).NotTo(HaveOccurred())
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	g.Expect(err).NotTo(HaveOccurred())
	dump, err := io.ReadAll(unpacked)
	g.Expect(err).NotTo(HaveOccurred())

	stacks := AbortedGoroutines(string(dump), "github.com/kubechurn/kubechurn")
	g.Expect(stacks).To(ContainElement(And(HaveField("Count", 5), HaveField("Stack.Own.Function", ContainSubstring("goroutinePerCycle")),
		HaveField("Stack.Frames", HaveExactElements(HaveField("Function", HaveSuffix(".pause")), HaveField("Line", 17))))))
	g.Expect(stacks).To(ContainElement(And(HaveField("Stack.CreatedBy.Function", HavePrefix("k8s.io/")),
		HaveField("Stack.Own.Function", HaveSuffix(".openFactory")))), "only an ancestor shows who started an informer")
	g.Expect(stacks).NotTo(ContainElement(HaveField("Stack.CreatedBy.Function", HavePrefix("runtime."))))
}
