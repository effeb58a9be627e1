package trial

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/discovery"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func lists(resource schema.GroupVersionResource) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		_, err := dynamic.NewForConfigOrDie(config).Resource(resource).List(ctx, metav1.ListOptions{})
		return err
	}
}

func TestPreflightQuotesAnRBACRefusal(t *testing.T) {
	s := reloaderSubject(t, lists(schema.GroupVersionResource{Version: "v1", Resource: "secrets"}))
	s.Manifests = []scenario.Object{{
		"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"name": "manager", "namespace": "reloader-system"},
	}}
	s.Processes[0].ServiceAccount = "reloader-system/manager"
	NewWithT(t).Expect(failedPreflight(t, s).Hints).To(ContainElement(MatchRegexp(`refused: .*reloader-system:manager.* cannot list resource "secrets"`)))
}

func TestPreflightNamesAMissingCRD(t *testing.T) {
	g := NewWithT(t)
	watchesOne := reloaderSubject(t, lists(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}))
	g.Expect(failedPreflight(t, watchesOne).Hints).To(ContainElement(ContainSubstring("no widgets.example.com: is its CRD listed")))
	appliesOne := reloaderSubject(t, reloader{}.run, "apply: [{apiVersion: v1, kind: ConfigMap", "apply: [{apiVersion: example.com/v1, kind: Widget")
	g.Expect(failedPreflight(t, appliesOne).Error()).To(ContainSubstring("no kind Widget in example.com/v1: is its CRD listed"))
}

func TestPreflightRefusesAProbeThatCannotFail(t *testing.T) {
	s := reloaderSubject(t, reloader{}.run, "changed: data.seen", "")
	NewWithT(t).Expect(failedPreflight(t, s).Error()).To(ContainSubstring("probe reload holds while the subject is not running"))
}

func TestPreflightExplainsABrokenProcess(t *testing.T) {
	for name, c := range map[string]struct {
		command, want []string
	}{
		"cannot start":  {[]string{"./bin/missing"}, []string{"process manager cannot start", "bin/missing"}},
		"exits at once": {[]string{"sh", "-c", "echo unknown flag; exit 7"}, []string{"manager exited (exit status 7)", "unknown flag", "KUBECONFIG"}},
		"floods its log": {
			[]string{"sh", "-c", "yes " + strings.Repeat("x", 500) + " | head -n 40000; echo the end; exit 1"},
			[]string{"manager exited (exit status 1)", "the end"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), reloaderSubject(t, nil)
			s.Processes[0].Command, s.Processes[0].ReadyAtOnce = c.command, false
			failure := failedPreflight(t, s)
			for _, want := range c.want {
				g.Expect(failure.Error()).To(ContainSubstring(want))
			}
			g.Expect(len(failure.Error())).To(BeNumerically("<", 8<<10))
			g.Expect(len(failure.Output["manager"])).To(BeNumerically("<", 2<<20))
		})
	}
}

func TestPreflightGivesUpOnAProcessThatIsNeverReady(t *testing.T) {
	s := reloaderSubject(t, nil, "command: [unused], ready: none", `command: [sleep, "600"]`)
	s.Timeouts.Ready = 200 * time.Millisecond
	NewWithT(t).Expect(failedPreflight(t, s).Error()).To(ContainSubstring("manager is not ready after 200ms: it has opened no watch"))
}

// webServer answers 200 to everything, once it has done its chore, if it has one.
func webServer(chore func(context.Context, *rest.Config) error) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		if chore != nil {
			_ = chore(ctx, config)
		}
		settings, _ := launch.SettingsFrom(ctx)
		port, _ := settings.Lookup("PORT_HTTP")
		server := &http.Server{Addr: "127.0.0.1:" + port, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		return server.ListenAndServe()
	}
}

func TestPreflightRefusesWhatIsNoController(t *testing.T) {
	const url = "http://127.0.0.1:$(PORT_HTTP)/"
	server := func(chore func(context.Context, *rest.Config) error) *subject.Subject {
		s := reloaderSubject(t, webServer(chore), "ready: none", `ready: "`+url+`"`)
		s.Tenant.Probes = []subject.Probe{{Name: "up", Expect: subject.Expectation{HTTP: &scenario.HTTP{URL: url + "$(NAME)"}}}}
		return s
	}
	asksTheVersion := func(_ context.Context, config *rest.Config) error {
		_, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
		return err
	}
	g := NewWithT(t)
	g.Expect(failedPreflight(t, server(nil)).Error()).To(ContainSubstring("sent the API server no request"))
	g.Expect(failedPreflight(t, server(asksTheVersion)).Error()).To(ContainSubstring("no request about any object"))
	g.Expect(failedPreflight(t, server(lists(schema.GroupVersionResource{Version: "v1", Resource: "pods"}))).Error()).
		To(ContainSubstring("every probe holds before any tenant exists"))

	byHelper := server(nil)
	byHelper.Processes[0].Helper = true
	byHelper.Processes = append(byHelper.Processes, subject.Process{Name: "idle", Func: reloader{}.run, ReadyAtOnce: true})
	g.Expect(failedPreflight(t, byHelper).Error()).To(ContainSubstring("probe up holds while the subject is not running"))
}

func TestPreflightLetsAHelperBecomeReadyOnlyWithTheSubject(t *testing.T) {
	longtest.Mark(t)
	withHelper := func(comesUp bool) *subject.Subject {
		subjectRuns := make(chan struct{})
		s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
			if comesUp {
				close(subjectRuns)
			}
			return reloader{}.run(ctx, config)
		}, "ready: none}", `ready: none}
  - {name: front, helper: true, command: [unused], ready: "http://127.0.0.1:$(PORT_HTTP)/"}`, "quiet: 200ms", "quiet: 200ms, ready: 3s")
		s.Processes[1].Func = webServer(func(ctx context.Context, _ *rest.Config) error {
			select {
			case <-subjectRuns:
			case <-ctx.Done():
			}
			return nil
		})
		return s
	}
	g := NewWithT(t)
	g.Expect(shared.Prepare(t.Context(), withHelper(true))).Error().NotTo(HaveOccurred())
	g.Expect(failedPreflight(t, withHelper(false)).Error()).To(ContainSubstring("front is not ready"))
}
