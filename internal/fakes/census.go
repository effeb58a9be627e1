package fakes

import (
	"context"
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// objectsPerRequest is about how many listed objects cost as much as one more request.
	objectsPerRequest = 100
	// censusParallelism is high because a consistent list mostly waits, for the server's cache to catch up.
	censusParallelism = 64
)

// census asks the server for all that the namespaces hold now, or with none for every object there is. It is the
// proof of absence that the graph cannot give, and costs a request per kind, so it precedes only steps that cannot be
// undone.
func (c *catalog) census(ctx context.Context, namespaces ...string) ([]*object, error) {
	var mu sync.Mutex
	var found []*object
	list := func(k *kind) error {
		objects, err := c.list(ctx, k, namespaces)
		mu.Lock()
		defer mu.Unlock()
		found = append(found, objects...)
		return err
	}
	known := c.all()
	refreshed := make(chan error)
	go func() { refreshed <- c.refresh(ctx) }()
	if err := errors.Join(inParallel(censusParallelism, known, list), <-refreshed); err != nil {
		return nil, err
	}
	added := slices.DeleteFunc(c.all(), func(k *kind) bool { return slices.Contains(known, k) })
	if err := inParallel(censusParallelism, added, list); err != nil {
		return nil, err
	}
	return found, nil
}

func (c *catalog) list(ctx context.Context, k *kind, namespaces []string) ([]*object, error) {
	everywhere := len(namespaces) == 0
	if !k.namespaced && !everywhere {
		return nil, nil
	}
	scopes := namespaces
	if everywhere || c.graph.count(k) < objectsPerRequest*(len(namespaces)-1) {
		scopes = []string{metav1.NamespaceAll}
	}
	var mu sync.Mutex
	var found []*object
	err := inParallel(workers, scopes, func(scope string) error {
		list, err := k.client.Namespace(scope).List(ctx, metav1.ListOptions{})
		if err != nil {
			return ignoreNotFound(err) // its CRD has gone, and its objects with it
		}
		mu.Lock()
		defer mu.Unlock()
		for i, item := range list.Items {
			if everywhere || slices.Contains(namespaces, item.Namespace) {
				found = append(found, newObject(k, &list.Items[i]))
			}
		}
		return nil
	})
	return found, err
}
