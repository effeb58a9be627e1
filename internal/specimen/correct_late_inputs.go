package specimen

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// lateInputs reopens its watch on inputs later than that on namespaces, whichever way client-go's jitter falls.
func lateInputs(c *controller) {
	config := rest.CopyConfig(c.config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &slowToReturn{next: next} })
	c.client = kubernetes.NewForConfigOrDie(config)
}

type slowToReturn struct {
	next   http.RoundTripper
	opened atomic.Bool
}

func (s *slowToReturn) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, "/configmaps") && s.opened.Swap(true) && !pause(r.Context(), 1600*time.Millisecond) {
		return nil, r.Context().Err()
	}
	return s.next.RoundTrip(r)
}
