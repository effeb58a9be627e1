package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

// portAttempts is how often the servers are started if a port turns out to be taken. envtest keeps its own users apart
// with lock files, but any other socket may take a port between envtest's choice and the server's bind.
const portAttempts = 5

var errPortTaken = errors.New("a port was taken")

// AdminUser is the user as whom the harness acts. It is in the group system:masters.
const AdminUser = "kubechurn-admin"

// server is etcd, the API server or kube-controller-manager.
type server struct {
	name     string
	log      child.Tail
	handover *child.Handover
	process  *child.Process // nil if it never ran
	// diedFirst marks the server whose exit caused a failed start, when the other one was killed because of it.
	diedFirst bool
}

func (s *server) exitError() error {
	return fmt.Errorf("%s ended with %s; the end of its log:%s", s.name, s.process.Status(), s.log.Quote(10))
}

func (c *Cluster) startServers(ctx context.Context, binaries assets.Binaries, options Options) (*rest.Config, error) {
	for attempt := 1; ; attempt++ {
		config, err := c.tryServers(ctx, binaries, options, filepath.Join(c.Dir, fmt.Sprint("servers-", attempt)))
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return config, err
		}
	}
}

// tryServers starts envtest's ControlPlane rather than its Environment, which reads USE_EXISTING_CLUSTER, makes
// temporary folders of its own and retries when cancelled.
func (c *Cluster) tryServers(ctx context.Context, binaries assets.Binaries, options Options, dir string) (*rest.Config, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	tokens := filepath.Join(dir, "tokens.csv")
	users := fmt.Appendf(nil, "%s,%s,%[2]s,system:masters\n%s,%s,%[4]s\n", c.adminToken, AdminUser, c.manager.token, managerUser)
	if err := os.WriteFile(tokens, users, 0o600); err != nil {
		return nil, err
	}
	etcd, err := prepareServer("etcd", binaries.Etcd, dir, true)
	if err != nil {
		return nil, err
	}
	api, err := prepareServer("kube-apiserver", binaries.APIServer, dir, options.OneThread, "HTTPS_PROXY="+c.gateway.url, "HTTP_PROXY="+c.gateway.url)
	if err != nil {
		_, _ = etcd.handover.Process()
		return nil, err
	}
	plane := &envtest.ControlPlane{Etcd: etcdSettings(etcd.handover, dir), APIServer: apiServerSettings(api.handover, dir, tokens, c.manager.binary != "")}
	stop := func() {
		for _, s := range []*server{api, etcd} {
			if s.process != nil {
				s.process.Kill()
			}
		}
		_ = plane.Stop() // only collects the watchdogs, and may find them gone
	}

	config, err := launch(ctx, plane, etcd, api)
	if err != nil {
		stop()
		return nil, explain(err, etcd, api)
	}
	c.servers, c.etcdURL, c.signingKey = []*server{etcd, api}, plane.Etcd.URL.String(), filepath.Join(dir, "sa-signer.key")
	c.onStop(stop)
	return config, nil
}

// serverSpec describes a server's process. With one thread, it spends far less on waking others for small requests.
func serverSpec(s *server, dir string, oneThread bool, command ...string) child.Spec {
	spec := child.Spec{Command: command, Dir: dir, Output: &s.log, Env: []string{
		// Nothing else is inherited: ETCD_*, proxy and in-cluster variables would all change what the servers do.
		"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"),
		// A small heap is collected often, for little gain. The limit keeps one with thousands of tenants in bounds.
		"GOGC=400", "GOMEMLIMIT=3GiB",
	}}
	if oneThread {
		// While a Go program is busy, its monitor thread wakes every 20 µs, and the slack makes that rarer. Several threads
		// must do without: they also take such naps when they steal work from each other.
		spec.Env, spec.TimerSlack = append(spec.Env, "GOMAXPROCS=1"), time.Millisecond
	}
	return spec
}

func prepareServer(name, binary, dir string, oneThread bool, env ...string) (*server, error) {
	s := &server{name: name}
	spec := serverSpec(s, dir, oneThread, binary)
	spec.Env = append(spec.Env, env...)
	var err error
	s.handover, err = child.HandOver(spec, dir)
	return s, err
}

func launch(ctx context.Context, plane *envtest.ControlPlane, etcd, api *server) (*rest.Config, error) {
	servers, launched := []*server{etcd, api}, make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-launched:
		case <-api.handover.Done():
		case <-ctx.Done():
			etcd.handover.Abort()
			api.handover.Abort()
		case <-etcd.handover.Done():
			// The API server would wait for it.
			etcd.diedFirst = true
			api.handover.Abort()
		}
	})
	err := plane.Start()
	close(launched)
	watching.Wait()
	var unstarted error
	for _, s := range servers {
		var cause error
		if s.process, cause = s.handover.Process(); unstarted == nil {
			unstarted = cause
		}
	}
	if err != nil {
		if plane.APIServer.EtcdURL == nil && etcd.process != nil {
			return nil, err // etcd failed, so the API server was never tried
		}
		return nil, errors.Join(unstarted, err)
	}
	admin, err := plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return nil, err
	}
	return admin.Config(), nil
}

// explain adds the log of the server that failed to the error. Unless etcd is known to have died first, that is the
// last server that was started.
func explain(err error, etcd, api *server) error {
	suspects := []*server{api, etcd}
	// envtest also stops etcd once the API server has failed, and the two exits may be noticed in either order.
	if etcd.diedFirst && etcd.process != nil && (api.process == nil || api.process.Status() == "signal: killed") {
		suspects, err = []*server{etcd}, errors.New("a server exited while starting")
	}
	for _, s := range suspects {
		if s.process == nil {
			continue
		}
		if strings.Contains(s.log.String(), "address already in use") {
			err = errPortTaken
		}
		return fmt.Errorf("%w\n%w", err, s.exitError())
	}
	return err
}

func etcdSettings(h *child.Handover, dir string) *envtest.Etcd {
	etcd := &envtest.Etcd{
		Path: h.Path, Out: h.Stdout, Err: h.Stderr, DataDir: filepath.Join(dir, "etcd"), StartTimeout: waitTimeout,
	}
	etcd.Configure().Set("unsafe-no-fsync", "true").Set("log-level", "warn")
	return etcd
}

// costlyMetrics are updated several times for each request or event. A server ignores a name that it does not have.
var costlyMetrics = []string{
	"apiserver_admission_controller_admission_duration_seconds", "apiserver_admission_step_admission_duration_seconds",
	"apiserver_admission_step_admission_duration_seconds_summary", "apiserver_request_filter_duration_seconds",
	"apiserver_request_sli_duration_seconds", "apiserver_request_slo_duration_seconds", "apiserver_request_body_size_bytes",
	"apiserver_request_timestamp_comparison_time", "apiserver_response_sizes", "apiserver_watch_events_sizes",
	"apiserver_watch_cache_events_received_total", "apiserver_watch_cache_events_dispatched_total", "apiserver_watch_cache_resource_version",
	"apiserver_storage_events_received_total", "authentication_duration_seconds", "authorization_duration_seconds",
	"etcd_request_duration_seconds", "etcd_requests_total", "field_validation_request_duration_seconds",
}

func apiServerSettings(h *child.Handover, dir, tokens string, hasManager bool) *envtest.APIServer {
	// The first refuses a Pod whose account does not exist yet. The second adds finalizers that only the manager removes.
	disabledAdmission := "ServiceAccount,StorageObjectInUseProtection"
	if hasManager {
		disabledAdmission = "ServiceAccount"
	}
	api := &envtest.APIServer{Path: h.Path, Out: h.Stdout, Err: h.Stderr, CertDir: dir, StartTimeout: waitTimeout}
	api.Configure().
		Set("token-auth-file", tokens).
		Set("service-cluster-ip-range", Services.String()).
		// Otherwise it looks for an outside interface, and fails on a machine without one.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// To write a frame, the server visits every stream of the connection: thousands on one slow down each event.
		Set("http2-max-streams-per-connection", "250").
		// Limits belong to the fault proxy, so that every refusal is one that a scenario asked for.
		Set("enable-priority-and-fairness", "false").
		Set("max-requests-inflight", "0").
		Set("max-mutating-requests-inflight", "0").
		Set("disable-admission-plugins", disabledAdmission).
		Set("kubelet-preferred-address-types", fakes.LoopbackAddressType).
		// Nothing reads the server's metrics, and these would poll etcd for them.
		Set("etcd-count-metric-poll-period", "0").
		Set("etcd-db-metric-poll-interval", "0").
		Set("disabled-metrics", strings.Join(costlyMetrics, ",")).
		// Otherwise one open watch draws out a SIGTERM for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")
	return api
}
