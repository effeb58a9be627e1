package bench

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// lag is how late the lagging subject hears of namespaces.
const lag = 100 * time.Millisecond

var shared *trial.Environment

func TestMain(m *testing.M) {
	var err error
	switch args := append(os.Args, ""); args[1] {
	case "specimen":
		os.Exit(specimen.Main(os.Args[2:]))
	case "lagging", "late":
		err = runLagging(args[1], os.Args[2:])
	default:
		if shared, err = trial.Start(context.Background(), os.Stderr); err == nil {
			m.Run()
			err = shared.Stop()
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func runLagging(mode string, args []string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return laggingTransport{next} })
	if mode == "late" {
		go watchLate(config)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return specimen.Run(ctx, config, args)
}

// watchLate opens one more watch on each namespace of the measured tenant, two seconds after it appears.
func watchLate(config *rest.Config) {
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	namespaces, err := core.Namespaces().Watch(context.Background(), metav1.ListOptions{})
	if err != nil {
		return
	}
	for event := range namespaces.ResultChan() {
		if namespace, ok := event.Object.(metav1.Object); ok && event.Type == watch.Added && strings.HasPrefix(namespace.GetName(), "bench-measured-") {
			time.Sleep(2 * time.Second)
			_, _ = core.Pods(namespace.GetName()).Watch(context.Background(), metav1.ListOptions{})
		}
	}
}

func TestAWatchThatOpensSecondsAfterAJoinIsCounted(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenOf(t, "late", "cluster-wide")
	s.Timeouts.Released = 4 * time.Second
	b, err := measure(t, s, 0, Remove)
	g.Expect(err).To(MatchError(ContainSubstring("bench-measured-1 has 1 open watches")))
	g.Expect(b.Notes).NotTo(ContainElement(ContainSubstring("no watches")))
}

type laggingTransport struct{ next http.RoundTripper }

func (t laggingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err == nil && r.URL.Path == "/api/v1/namespaces" {
		response.Body = laggingBody{response.Body}
	}
	return response, err
}

type laggingBody struct{ io.ReadCloser }

func (b laggingBody) Read(p []byte) (int, error) {
	defer time.Sleep(lag)
	return b.ReadCloser.Read(p)
}

func specimenOf(t *testing.T, mode, variant string) *subject.Subject {
	t.Helper()
	path, writeErr := specimen.WriteSubject(t.TempDir(), specimen.Usual)
	s, loadErr := subject.Load(path)
	executable, err := os.Executable()
	if err := errors.Join(writeErr, loadErr, err); err != nil {
		t.Fatal(err)
	}
	process := &s.Processes[0]
	process.Command = append([]string{executable, mode, "--variant=" + variant}, process.Command[1:]...)
	// The race runtime would wait a second at each exit.
	process.Env = map[string]string{"GORACE": "atexit_sleep_ms=0"}
	s.Timeouts.Served, s.Timeouts.Released = 2*time.Minute, time.Minute
	return s
}

func measure(t *testing.T, s *subject.Subject, background int, metrics ...string) (*result.Bench, error) {
	b := &result.Bench{}
	measurement := Measurement{
		Contender: Contender{result.OfSubject, s}, Background: background, Samples: 2, Metrics: metrics, Progress: func(string, int, int) {},
	}
	return b, measurement.Measure(t.Context(), shared, b)
}

func metricsIn(b *result.Bench) []string {
	var metrics []string
	for _, l := range b.Results {
		metrics = append(metrics, l.Metric)
	}
	return metrics
}

func TestEverySampleIncludesTheSubjectsLag(t *testing.T) {
	g := NewWithT(t)
	b, err := measure(t, specimenOf(t, "lagging", "raw"), 3, Metrics()...)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(metricsIn(b)).To(Equal([]string{result.MetricFloor, result.MetricAddFloor, Remove, Add, RemoveByDeletion, RemoveUnder429, Exit, ExitUnder429}))
	for _, l := range b.Results {
		g.Expect(l.SamplesMs).To(HaveLen(2), l.Metric)
		if l.Of != result.OfWatch {
			g.Expect(l.SamplesMs).To(HaveEach(BeNumerically(">=", lag.Milliseconds())), l.Metric)
		}
	}
	g.Expect(b.Costs).To(ConsistOf(And(
		HaveField("Tenants", 3),
		HaveField("WatchesPerTenant", BeNumerically(">=", 1)),
		HaveField("GoroutinesPerTenant", BeNumerically(">=", 1)),
		HaveField("JoinAllSeconds", BeNumerically(">=", lag.Seconds())),
	)))
}

func TestASampleThatNeverEndsCostsOnlyItsRow(t *testing.T) {
	longtest.Mark(t)
	for variant, want := range map[string]string{
		"informer-outlives-tenant": `remove: after 2s, bench-measured-1 has \d+ open watches: wanted none`,
		"route-survives":           `remove: .*after 2s, `,
	} {
		t.Run(variant, func(t *testing.T) {
			g := NewWithT(t)
			s := specimenOf(t, "specimen", variant)
			s.Timeouts.Released = 2 * time.Second
			b, err := measure(t, s, 0, Remove, Add)
			g.Expect(err).To(MatchError(MatchRegexp(want)))
			g.Expect(metricsIn(b)).To(Equal([]string{result.MetricFloor, result.MetricAddFloor, Add}))
			g.Expect(b.Results).To(HaveEach(HaveField("Samples", 2)))
		})
	}
}

func TestWithoutWatchesOfItsOwnOnlyGoneResultsShowARemoval(t *testing.T) {
	longtest.Mark(t)
	g := NewWithT(t)
	s := specimenOf(t, "lagging", "cluster-wide")
	b, err := measure(t, s, 0, Remove, RemoveUnder429)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(metricsIn(b)).To(Equal([]string{result.MetricFloor, Remove}))
	g.Expect(b.Results[1].SamplesMs).To(HaveLen(2))
	g.Expect(b.Notes).To(ContainElement(HavePrefix("remove-under-429 not measured: a tenant has no watches")))

	s.Tenant.Probes[1].GoneAfterLeave = false
	b, err = measure(t, s, 0, Remove)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(b.Results).To(BeEmpty())
	g.Expect(b.Notes).To(ContainElement(HavePrefix("remove not measured: a tenant has neither")))
}
