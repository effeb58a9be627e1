package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

var shared *Environment

func TestMain(m *testing.M) {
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

// reloader copies each change of a poke to the ConfigMap beside it, and ignores the first value that it sees.
type reloader struct {
	// wedges makes it stop working for good when a tenant leaves.
	wedges bool
}

func (r reloader) run(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	seen, tenants := map[types.UID]string{}, 0
	for poll.Pass(ctx, 20*time.Millisecond) == nil {
		roles, err := client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{LabelSelector: "tenant"})
		if err != nil {
			continue
		}
		if r.wedges && len(roles.Items) < tenants {
			<-ctx.Done()
		}
		tenants = len(roles.Items)
		for _, role := range roles.Items {
			reload(ctx, client, role.Name, seen)
		}
	}
	return nil
}

func reload(ctx context.Context, client kubernetes.Interface, namespace string, seen map[types.UID]string) {
	configMaps := client.CoreV1().ConfigMaps(namespace)
	pokes, err := configMaps.List(ctx, metav1.ListOptions{LabelSelector: "poke"})
	if err != nil {
		return
	}
	for _, poke := range pokes.Items {
		if before, known := seen[poke.UID]; known && before != poke.Data["v"] {
			patch := fmt.Appendf(nil, `{"data":{"seen":%q}}`, poke.Data["v"])
			_, _ = configMaps.Patch(ctx, strings.TrimSuffix(poke.Name, "-poke"), types.MergePatchType, patch, metav1.PatchOptions{})
		}
		seen[poke.UID] = poke.Data["v"]
	}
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

// play drops the history and the logs, which would bury a failure's message.
func play(t *testing.T, s *subject.Subject, options Options, steps string) result.Scenario {
	t.Helper()
	res, err := shared.Run(t.Context(), s, parseSteps(t, steps), options)
	if err != nil {
		t.Fatal(err)
	}
	res.History, res.Output = nil, nil
	return res
}

func failedPreflight(t *testing.T, s *subject.Subject) *PreflightError {
	t.Helper()
	_, err := shared.Prepare(t.Context(), s)
	failure, isPreflight := errors.AsType[*PreflightError](err)
	if !isPreflight {
		t.Fatalf("want a failed preflight, got %v", err)
	}
	return failure
}
