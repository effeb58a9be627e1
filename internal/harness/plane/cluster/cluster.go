// Package cluster runs a private control plane: a real kube-apiserver and etcd started by envtest, the fakes, and
// kube-controller-manager. It never talks to any other cluster, whatever the environment says.
package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// waitTimeout bounds every wait on the control plane. It is sized for a badly overloaded machine.
const waitTimeout = 3 * time.Minute

// Options configure Start.
type Options struct {
	// Progress receives a line for each slow step of a first run. Nil discards them.
	Progress io.Writer
	// NoFakes leaves out package fakes.
	NoFakes bool
	// Manager fetches kube-controller-manager, which Surround then starts. It is no error if there is none to be had.
	Manager bool
	// OneThread is for one of several control planes that share the cores. Its API server then spends less on waking
	// threads.
	OneThread bool
}

// Cluster is a running control plane. Its methods are safe for concurrent use.
type Cluster struct {
	// Config is an administrator's, with no client rate limit. It ignores HTTP_PROXY and HTTPS_PROXY.
	Config *rest.Config
	// Dynamic, Typed, Metadata and Mapper use Config. Mapper finds CRDs that are installed later.
	Dynamic  dynamic.Interface
	Typed    kubernetes.Interface
	Metadata metadata.Interface
	Mapper   meta.RESTMapper
	// Dir is a private temporary folder with all the servers' files. Stop removes it.
	Dir string
	// Version is the API server's, as in "v1.34.3".
	Version string
	// StartTime is how long envtest took to start the servers, without fetching them or starting the fakes.
	StartTime time.Duration

	adminToken string
	// tokens counts the ServiceAccount tokens that were requested.
	tokens    atomic.Int64
	transport http.RoundTripper
	lanes     lanes
	gateway   gateway
	// storedVersions holds the storage version of each resource that has a conversion webhook.
	storedVersions sync.Map
	// crdVersions has the versions with which each CRD was last installed.
	crdVersions    sync.Map
	servers        []*server
	manager        manager
	managerProcess atomic.Pointer[child.Process]
	// signingKey is the file with the key that signs the tokens of ServiceAccounts.
	signingKey string
	podAnswers atomic.Pointer[PodAnswers] // nil for the default
	fakes      *fakes.Fakes               // nil without them
	etcdURL    string
	cleanups   []func()

	died     chan struct{}
	diedOnce sync.Once
	exitErr  error // set before died is closed
	stopOnce sync.Once
	stopErr  error
}

// Start starts a control plane on loopback. Cancelling ctx abandons the start; it does not stop a started cluster.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	binaries, err := assets.Find(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	dir, err := newTempDir("cluster")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir.path, adminToken: rand.Text(), died: make(chan struct{}), manager: manager{token: rand.Text(), stop: func() {}}}
	if options.Manager {
		c.manager.binary, c.manager.missing = binaries.ControllerManager(ctx, options.Progress)
	}
	c.onStop(func() { c.stopErr = dir.remove() })
	if err := c.start(ctx, binaries, options); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		} else if exitErr := c.Err(); exitErr != nil {
			err = exitErr
		}
		_ = c.Stop()
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, binaries assets.Binaries, options Options) error {
	if err := c.startGateway(); err != nil {
		return err
	}
	began := time.Now()
	config, err := c.startServers(ctx, binaries, options)
	if err != nil {
		return err
	}
	for _, s := range c.servers {
		c.onStop(c.watchServer(s))
	}
	c.onStop(func() { c.manager.stop() })
	if err := c.connect(config); err != nil {
		return err
	}
	if err := c.awaitSystemNamespaces(ctx); err != nil {
		return err
	}
	c.StartTime = time.Since(began)

	version, err := c.Typed.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	c.Version = version.GitVersion
	if options.NoFakes {
		return nil
	}
	config = c.byToken()
	config.Wrap(c.lanes.beside)
	if c.fakes, err = fakes.Start(ctx, config, fakes.Options{PodHandler: http.HandlerFunc(c.ServePod), Exec: c.execInPod, EtcdURL: c.etcdURL}); err != nil {
		return err
	}
	c.onStop(c.fakes.Stop)
	return nil
}

func (c *Cluster) connect(config *rest.Config) error {
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	// Setting Proxy also keeps client-go from caching the transports for the life of the process.
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	c.Config = config

	own := c.byToken()
	dialer := connrotation.NewDialer(fdlimit.Dial)
	own.Dial = dialer.DialContext
	c.onStop(dialer.CloseAll)
	var err error
	if c.lanes, err = newLanes(own); err != nil {
		return err
	}
	own.Wrap(c.lanes.beside)
	client, err := rest.HTTPClientFor(own)
	if err != nil {
		return err
	}
	c.transport = client.Transport
	if c.Typed, c.Dynamic, err = c.Clients(func(plain http.RoundTripper) http.RoundTripper { return plain }); err != nil {
		return err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(own, client); err != nil {
		return err
	}
	c.Mapper, err = apiutil.NewDynamicRESTMapper(own, client)
	return err
}

// byToken returns the config for the harness's own requests. It uses a token, which is cheaper than a client
// certificate that the server verifies for every request.
func (c *Cluster) byToken() *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.CertData, config.KeyData, config.BearerToken = nil, nil, c.adminToken
	return config
}

// Clients returns new clients that share the cluster's connections, and send their requests through the transport that
// wrap returns.
func (c *Cluster) Clients(wrap func(http.RoundTripper) http.RoundTripper) (kubernetes.Interface, dynamic.Interface, error) {
	client := &http.Client{Transport: wrap(c.transport), Timeout: c.Config.Timeout}
	typed, err := kubernetes.NewForConfigAndClient(c.Config, client)
	if err != nil {
		return nil, nil, err
	}
	untyped, err := dynamic.NewForConfigAndClient(c.Config, client)
	return typed, untyped, err
}

func (c *Cluster) awaitSystemNamespaces(ctx context.Context) error {
	return c.await(ctx, "the system namespaces", func(ctx context.Context) (bool, error) {
		for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic} {
			if _, err := c.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return false, ignoreNotFound(err)
			}
		}
		return true, nil
	})
}

// Stop kills the servers, whose data is of no further use, and removes Dir. Further calls return the same result.
func (c *Cluster) Stop() error {
	c.stopOnce.Do(func() {
		for i := len(c.cleanups) - 1; i >= 0; i-- {
			c.cleanups[i]()
		}
	})
	return c.stopErr
}

func (c *Cluster) onStop(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

// Died is closed when one of the servers exits other than through Stop.
func (c *Cluster) Died() <-chan struct{} { return c.died }

// Err says which server died, and quotes the end of its log. It is nil until Died is closed.
func (c *Cluster) Err() error {
	select {
	case <-c.died:
		return c.exitErr
	default:
		return nil
	}
}

// PIDs returns the process IDs of etcd, the API server and kube-controller-manager, in that order, while they live.
func (c *Cluster) PIDs() []int {
	var pids []int
	for _, s := range c.servers {
		pids = append(pids, s.process.PIDs()...)
	}
	if manager := c.managerProcess.Load(); manager != nil {
		pids = append(pids, manager.PIDs()...)
	}
	return pids
}

// watchServer takes the server's exit for the cluster's death, until stop is called.
func (c *Cluster) watchServer(s *server) (stop func()) {
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-s.process.Done():
			c.diedOnce.Do(func() {
				c.exitErr = s.exitError()
				close(c.died)
				// Without etcd, the API server would keep every caller waiting for half a minute.
				for _, other := range c.servers {
					other.handover.Abort()
				}
			})
		case <-stopped:
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		watching.Wait()
	})
}

// await polls until done reports true or fails.
func (c *Cluster) await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, waitTimeout, true, done); err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
