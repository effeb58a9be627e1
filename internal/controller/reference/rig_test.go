package reference_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
	"github.com/kubechurn/kubechurn/internal/controller/podstub"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/controller/testkit"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

// shared is the package's one control plane.
var shared *cluster.Cluster

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(testkit.Patience)
	SetDefaultEventuallyPollingInterval(testkit.Poll)
	ctrllog.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		log.Fatal(err)
	}
}

func runTests(m *testing.M) (err error) {
	ctx := context.Background()
	crds, err := objectsIn("crds/fission.io_environments", "crds/fission.io_functions", "crds/fission.io_packages", "crds/fission.io_httptriggers")
	if err != nil {
		return err
	}
	rbac, err := objectsIn("rbac")
	if err != nil {
		return err
	}
	if shared, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return err
	}
	defer func() { _ = shared.Stop() }()
	if _, err := shared.Install(ctx, crds, rbac); err != nil {
		return err
	}
	defer shared.AnswerForPods(cluster.PodAnswers{HTTP: &podstub.Handler{}})()
	m.Run()
	return nil
}

func objectsIn(names ...string) (objects []map[string]any, err error) {
	for _, name := range names {
		content, err := os.ReadFile("subject/" + name + ".yaml")
		if err != nil {
			return nil, err
		}
		for document := range strings.SplitSeq(strings.TrimPrefix(string(content), "---\n"), "\n---\n") {
			var object map[string]any
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// rig runs the platform in this process, under its own RBAC, for one test's namespaces alone.
type rig struct {
	*WithT
	t      *testing.T
	id, ns string
	admin  client.Client
	wire   testkit.Wire
	router string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, id: "t" + rand.String(8)}
	r.ns, r.router = r.id+"-main", r.freeAddress()
	var err error
	r.admin, err = client.New(shared.Config, client.Options{Scheme: platform.NewScheme()})
	r.Expect(err).NotTo(HaveOccurred())
	return r
}

// taken holds the addresses given out, which are free again until their servers start.
var taken sync.Map

// freeAddress stays below the ports that the kernel hands to other sockets meanwhile.
func (r *rig) freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", rand.IntnRange(10000, 15000))
		if _, given := taken.LoadOrStore(address, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// ownNamespaces hides the tenants of parallel tests.
func (r *rig) ownNamespaces(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if req.URL.Path == "/api/v1/namespaces" {
			req = req.Clone(req.Context())
			query := req.URL.Query()
			query.Set("labelSelector", query.Get("labelSelector")+","+r.id)
			req.URL.RawQuery = query.Encode()
		}
		return next.RoundTrip(req)
	})
}

// start runs the platform as a service account. The returned function stops it, as does the test's end.
func (r *rig) start(account string, flags ...string) (stop func()) {
	token, err := shared.Token(r.t.Context(), "fission-system/"+account)
	r.Expect(err).NotTo(HaveOccurred())
	config := rest.AnonymousClientConfig(shared.Config)
	config.BearerToken = token
	config.Wrap(r.ownNamespaces)
	config.Wrap(r.wire.Wrap)
	flags = append([]string{"--log-level=error", "--admin-listen=127.0.0.1:0", "--router-listen=" + r.router, "--cold-start-wait=100ms"}, flags...)
	ctx, cancel := context.WithCancel(r.t.Context())
	stopped := make(chan struct{})
	go testkit.Owned(r.id, func() {
		defer close(stopped)
		if err := reference.Run(ctx, config, flags); err != nil {
			r.t.Error(err)
		}
	})
	stop = func() { cancel(); <-stopped }
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) patch(object client.Object, patch string) {
	r.t.Helper()
	r.Expect(r.admin.Patch(r.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func (r *rig) namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{r.id: "x"}}}
}

func (r *rig) join(name string) {
	r.Expect(client.IgnoreAlreadyExists(r.admin.Create(r.t.Context(), r.namespace(name)))).To(Succeed())
	r.patch(r.namespace(name), `{"metadata":{"labels":{"fission.io/managed":"true"}}}`)
}

func (r *rig) leave(name string) {
	r.patch(r.namespace(name), `{"metadata":{"labels":{"fission.io/managed":null}}}`)
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.ns, Name: name}
}

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, object := range objects {
		r.Expect(r.admin.Create(r.t.Context(), object)).To(Succeed())
	}
}

func (r *rig) route(name string) {
	r.create(&v1.HTTPTrigger{ObjectMeta: r.meta(name), Spec: v1.HTTPTriggerSpec{Path: "/" + name, Function: name}})
}

// function makes a function with a route and an environment, all of one name and with the image "first".
func (r *rig) function(name string, executor v1.ExecutorType) {
	environment := &v1.Environment{ObjectMeta: r.meta(name), Spec: v1.EnvironmentSpec{Image: "first"}}
	if executor == v1.PoolManager {
		environment.Spec.PoolSize = 1
	}
	r.create(environment, &v1.Function{ObjectMeta: r.meta(name), Spec: v1.FunctionSpec{Executor: executor, Environment: name, Image: "first"}})
	r.route(name)
}

func (r *rig) call(name string) string {
	return get(fmt.Sprintf("http://%s/%s/%s", r.router, r.ns, name))
}

// get returns "STATUS BODY", or the error.
func get(url string) string {
	caller := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := caller.Get(url)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func (r *rig) answers(name, pattern string) {
	r.t.Helper()
	r.Eventually(r.call).WithArguments(name).Should(MatchRegexp("^" + pattern))
}

func (r *rig) pods(role string) []corev1.Pod {
	var list corev1.PodList
	r.Expect(r.admin.List(r.t.Context(), &list, client.InNamespace(r.ns), client.MatchingLabels{"fission.io/role": role})).To(Succeed())
	return list.Items
}

func (r *rig) openWatches() int { return r.wire.Open("/namespaces/" + r.ns + "/") }

func (r *rig) requests() int { return r.wire.Sent("/namespaces/" + r.ns + "/") }

func (r *rig) goroutines() []string { return testkit.Goroutines(r.id) }
