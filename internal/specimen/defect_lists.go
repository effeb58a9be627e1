package specimen

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
)

// firstPageOnly sets a limit, and never asks for the rest.
func firstPageOnly(l *loop) {
	l.fetch = func(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		options.Limit = pageLimit
		return l.client.List(ctx, options)
	}
}

// failedListEmpty empties its store when a list fails.
func failedListEmpty(l *loop) {
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		if errors.Is(cause, errList) {
			for _, old := range l.store.List() {
				l.log.Info("dropped", "error", l.remove(old))
			}
		}
		return l.backOff(ctx, cause)
	}
}

// stagedWorkLost takes a list that it had to retry for a relist, whose objects it has handled before.
func stagedWorkLost(l *loop) {
	handler, isRelist := l.handler, false
	l.handler = cache.FilteringResourceEventHandler{FilterFunc: func(any) bool { return !isRelist || l.version != "" }, Handler: handler}
	l.resume = func(l *loop, ctx context.Context, cause error) bool {
		isRelist = errors.Is(cause, errList)
		return l.backOff(ctx, cause)
	}
}

// lateAnswerReadds surveys a namespace before it registers it, and does not ask again whether it is still a tenant.
func lateAnswerReadds(c *controller) {
	join := c.join
	c.join = func(t *tenant) {
		c.group.Go(func() {
			_, err := c.client.CoreV1().ResourceQuotas(t.name).List(c.ctx, metav1.ListOptions{})
			if c.log.Info("tenant surveyed", "error", err); c.tenant(t.name) == nil {
				join(t)
			}
		})
	}
}
