package trial

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// reloader copies each change of a poke to the ConfigMap beside it, and ignores the first value that it sees.
type reloader struct {
	// wedges makes it stop working for good when a tenant leaves.
	wedges bool
	// tries, if set, is how often it attempts a write before it drops the change.
	tries int
	// marksOnSight makes it label the ConfigMap before it looks at any poke.
	marksOnSight bool
	// keepsPolling makes it read in every namespace that was ever a tenant, with a pause after each change of tenants.
	keepsPolling bool
	// servesOutsider adds the namespace of that name to its tenants. While asleep is set, it waits for a real one.
	servesOutsider bool
	asleep         *atomic.Bool
	// strands is a tenant that it passes over.
	strands string

	client kubernetes.Interface
	seen   map[types.UID]string
}

func (r reloader) run(ctx context.Context, config *rest.Config) error {
	r.client, r.seen = kubernetes.NewForConfigOrDie(config), map[types.UID]string{}
	polled, tenants := map[string]bool{}, 0
	for poll.Sleep(ctx, 20*time.Millisecond) == nil {
		roles, err := r.client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{LabelSelector: "tenant"})
		if err != nil || r.asleep != nil && r.asleep.Load() && len(roles.Items) == 0 {
			continue
		}
		if r.wedges && len(roles.Items) < tenants {
			<-ctx.Done()
		}
		if r.keepsPolling && len(roles.Items) < tenants {
			_ = poll.Sleep(ctx, time.Second)
		}
		if tenants = len(roles.Items); !r.keepsPolling {
			clear(polled)
		}
		if r.servesOutsider {
			polled["outsider"] = true
		}
		for _, role := range roles.Items {
			polled[role.Name] = true
		}
		delete(polled, r.strands)
		for namespace := range polled {
			r.reload(ctx, namespace)
		}
	}
	return nil
}

func (r reloader) reload(ctx context.Context, namespace string) {
	configMaps := r.client.CoreV1().ConfigMaps(namespace)
	pokes, err := configMaps.List(ctx, metav1.ListOptions{LabelSelector: "poke"})
	if err != nil {
		return
	}
	for _, poke := range pokes.Items {
		value, patch := poke.Data["v"], ""
		switch before, known := r.seen[poke.UID]; {
		case !known && r.marksOnSight:
			patch = `{"metadata":{"labels":{"marked":"true"}}}`
		case known && before != value:
			patch = fmt.Sprintf(`{"data":{"seen":%q}}`, value)
		}
		done := patch == ""
		for try := 0; !done && try < max(r.tries, 1); try++ {
			_, err := configMaps.Patch(ctx, strings.TrimSuffix(poke.Name, "-poke"), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
			done = err == nil
		}
		if !done && r.tries == 0 {
			continue
		}
		r.seen[poke.UID] = value
	}
}
