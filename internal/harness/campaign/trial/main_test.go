package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

var shared *Environment

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "specimen" {
		os.Exit(specimen.Main(os.Args[2:]))
	}
	var err error
	if shared, err = Start(context.Background(), os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	if err := shared.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// reloaderFile joins with a label and a cluster-scoped object, but leaves by deleting only the object.
const reloaderFile = `version: 1
name: reloader
processes:
  - {name: manager, command: [unused], ready: none}
tenant:
  join:
    labels: {example.com/known: "true"}
    apply: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $(NAMESPACE), labels: {tenant: "true"}}}]
  leave:
    delete: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $(NAMESPACE)}}]
  probes:
    - name: reload
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}]
      poke: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)-poke, labels: {poke: "true"}}, data: {v: $(NONCE)}}]
      expect:
        object: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}
        changed: data.seen
timeouts: {quiet: 200ms}
`

// specimenSubject runs the test binary as that variant.
func specimenSubject(t *testing.T, variant string) *subject.Subject {
	g, all := NewWithT(t), specimen.Catalogue()
	path, err := specimen.WriteSubject(t.TempDir(), all[slices.IndexFunc(all, func(e specimen.Entry) bool { return e.Name == variant })].File)
	g.Expect(err).NotTo(HaveOccurred())
	s, err := subject.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Command = append([]string{self, "specimen", "--variant=" + variant}, s.Processes[0].Command[1:]...)
	return s
}

// reloaderSubject runs the function, if there is one, under reloaderFile with each pair of edits made.
func reloaderSubject(t *testing.T, controller func(context.Context, *rest.Config) error, edits ...string) *subject.Subject {
	t.Helper()
	s, err := subject.Parse("reloader.yaml", t.TempDir(), []byte(strings.NewReplacer(edits...).Replace(reloaderFile)))
	if err != nil {
		t.Fatal(err)
	}
	s.Processes[0].Func = controller
	return s
}

func parseSteps(t *testing.T, steps string) *scenario.Scenario {
	t.Helper()
	sc, err := scenario.Parse("steps.yaml", []byte("version: 1\nsteps: "+steps))
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func play(t *testing.T, s *subject.Subject, options Options, steps string) result.Scenario {
	t.Helper()
	return runBriefly(t, s, parseSteps(t, steps), options)
}

func playBuiltin(t *testing.T, s *subject.Subject, name string) result.Scenario {
	t.Helper()
	sc, err := scenario.Load("../../../../scenarios/builtin/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return runBriefly(t, s, sc, Options{Generic: true})
}

// runBriefly drops the history and the logs, which would bury a failure's message.
func runBriefly(t *testing.T, s *subject.Subject, sc *scenario.Scenario, options Options) result.Scenario {
	t.Helper()
	res, err := shared.Run(t.Context(), s, sc, options)
	if err != nil {
		t.Fatal(err)
	}
	res.History, res.Output = nil, nil
	return res
}

func failedPreflight(t *testing.T, s *subject.Subject) *preflight.Error {
	t.Helper()
	_, err := shared.Prepare(t.Context(), s)
	failure, isPreflight := errors.AsType[*preflight.Error](err)
	if !isPreflight {
		t.Fatalf("want a failed preflight, got %v", err)
	}
	return failure
}
