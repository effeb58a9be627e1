package pod

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Options configure a Container.
type Options struct {
	Process subject.Process
	Pod     *corev1.Pod
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	// Dir is a folder for this container alone, and PodDir one for all of the Pod's. The caller removes both.
	Dir, PodDir string
	Token       string
	// CA is the certificate authority by which the process verifies the API server.
	CA []byte
	// APIPort is the loopback port at which the process finds the API server.
	APIPort int
}

// Container provides the volumes and the environment of one instance, through all its restarts.
type Container struct {
	options Options
	spec    corev1.Container
	volumes []*volume
	// followed are the objects that the volumes are made from.
	followed []source
	// wroteSecret names a Secret in the Pod's namespace that the process has written since its latest start.
	wroteSecret atomic.Pointer[string]

	stop      context.CancelFunc
	following sync.WaitGroup

	// mu guards the volumes' files, and the token and the Pod in options.
	mu             sync.Mutex
	audienceTokens map[string]string
	// starts numbers the folders that stand for the container's own file system.
	starts int
}

// source is an object in the Pod's namespace.
type source struct{ resource, name string }

// Open starts watching the objects that the container's volumes are made from, and updates the files when they change.
func Open(ctx context.Context, options Options) *Container {
	c := &Container{options: options, audienceTokens: map[string]string{}}
	containers := containersOf(&options.Pod.Spec)
	c.spec = *containers[slices.IndexFunc(containers, func(other *corev1.Container) bool { return other.Name == workloadOf(options.Process).Container.Name })]
	for _, v := range options.Pod.Spec.Volumes {
		if slices.ContainsFunc(c.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name }) {
			// Each container keeps its own copy of a projected volume up to date.
			dir := options.Dir
			if projectionOf(v) == nil {
				dir = options.PodDir
			}
			c.volumes = append(c.volumes, &volume{name: v.Name, dir: filepath.Join(dir, "volumes", v.Name), projection: projectionOf(v)})
			c.followed = append(c.followed, sourcesOf(projectionOf(v), options.Pod.Name)...)
		}
	}
	ctx, c.stop = context.WithCancel(ctx)
	for _, s := range c.followed {
		c.following.Go(func() { c.follow(ctx, s) })
	}
	return c
}

// Close stops the watches.
func (c *Container) Close() {
	c.stop()
	c.following.Wait()
}

func (c *Container) follow(ctx context.Context, s source) {
	client := c.options.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: s.resource}).Namespace(c.options.Pod.Namespace)
	for ctx.Err() == nil {
		if changes, err := client.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + s.name, ResourceVersion: "0"}); err == nil {
			for range changes.ResultChan() {
				// A volume whose object has gone keeps its files, as under a kubelet.
				_ = c.updateVolumes(ctx)
			}
			changes.Stop()
		}
		_ = poll.Sleep(ctx, time.Second)
	}
}

// Await waits for the Secrets and ConfigMaps without which a kubelet would not start the container. Another process may
// create them.
func (c *Container) Await(ctx context.Context, timeout time.Duration) error {
	var lack error
	_, err := poll.Until(ctx, poll.After(timeout), func() (bool, error) {
		_, lack = c.Prepare(ctx, nil)
		return !errors.Is(lack, errMissing), nil
	})
	return errors.Join(err, lack)
}

// SharesPodWith reports whether both are containers of one Pod. The other may be nil.
func (c *Container) SharesPodWith(other *Container) bool {
	return other == c || other != nil && c.options.Pod.UID != "" && c.options.Pod.UID == other.options.Pod.UID
}

// Address returns the Pod's IP.
func (c *Container) Address() netip.Addr { return netip.MustParseAddr(c.options.Pod.Status.PodIP) }

// PodName returns the name of its Pod.
func (c *Container) PodName() string { return c.options.Pod.Name }

// Namespace returns the Pod's.
func (c *Container) Namespace() string { return c.options.Pod.Namespace }

// Token returns the ServiceAccount token that is mounted now.
func (c *Container) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.options.Token
}

// Rotate mounts another token.
func (c *Container) Rotate(ctx context.Context, token string) error {
	c.mu.Lock()
	c.options.Token = token
	c.mu.Unlock()
	return c.updateVolumes(ctx)
}

// NoteWrite must be called for each write that the instance sends. See Excuse.
func (c *Container) NoteWrite(r *history.Request) {
	if r.Namespace == c.options.Pod.Namespace && r.GroupResource() == "secrets" {
		c.wroteSecret.Store(&r.Name)
	}
}

// Excuse says why the process may have exited on purpose, or returns "". One that has just written its own certificate
// to a Secret may exit to be restarted, rather than wait for its volume to be updated.
func (c *Container) Excuse() string {
	if name := c.wroteSecret.Load(); name != nil {
		return fmt.Sprintf("it had just started, and written its Secret %s", *name)
	}
	return ""
}
