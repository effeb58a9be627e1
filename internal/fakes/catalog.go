package fakes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const crdResource = "customresourcedefinitions"

// kind is a resource that can be listed, watched and deleted.
type kind struct {
	resource   schema.GroupVersionResource
	name       string
	namespaced bool
	// served lists its versions. The real collector cannot follow a reference to any other.
	served []string

	client metadata.Getter
	stop   func() // ends its informer, and returns when its objects have left the graph
}

// catalog knows every kind, and keeps an informer on each that feeds the graph.
type catalog struct {
	run    *runner
	api    rest.Interface
	client metadata.Interface
	graph  *graph

	refreshing  sync.Mutex
	crdVersions map[string]string // the resource version of each CRD as last read

	mu    sync.RWMutex
	kinds map[schema.GroupResource]*kind
}

func (c *catalog) start() error {
	c.kinds, c.crdVersions = map[schema.GroupResource]*kind{}, map[string]string{}
	discovered, err := c.discover(c.run.ctx)
	if err != nil {
		return fmt.Errorf("discover the API: %w", err)
	}
	for _, k := range discovered {
		c.set(k.resource.GroupResource(), k)
	}
	changes := newQueue[struct{}](c.run)
	work(c.run, changes, func(ctx context.Context, _ struct{}) error { return c.refresh(ctx) })
	_, crds := newInformer(c.crds(), &metav1.PartialObjectMetadata{}, func(_, _ *metav1.PartialObjectMetadata) { changes.Add(struct{}{}) })
	c.run.inform(crds)
	return c.refresh(c.run.ctx)
}

func (c *catalog) crds() metadata.ResourceInterface {
	return c.client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource(crdResource))
}

// discover returns each resource at the most preferred version that has it.
func (c *catalog) discover(ctx context.Context) ([]*kind, error) {
	var kinds []*kind
	seen := map[schema.GroupResource]*kind{{Group: "events.k8s.io", Resource: "events"}: {}} // the core Events again
	for _, root := range []string{"/api", "/apis"} {
		var list apidiscoveryv2.APIGroupDiscoveryList
		if err := c.read(ctx, root, discovery.AcceptV2, &list); err != nil {
			return nil, err
		}
		for _, group := range list.Items {
			for _, version := range group.Versions {
				for _, r := range version.Resources {
					id := schema.GroupResource{Group: group.Name, Resource: r.Resource}
					if r.ResponseKind == nil || !slices.Contains(r.Verbs, "watch") || !slices.Contains(r.Verbs, "delete") {
						continue
					}
					if seen[id] == nil {
						seen[id] = &kind{
							resource: id.WithVersion(version.Version), name: r.ResponseKind.Kind, namespaced: r.Scope == apidiscoveryv2.ScopeNamespace,
						}
						kinds = append(kinds, seen[id])
					}
					seen[id].served = append(seen[id].served, version.Version)
				}
			}
		}
	}
	if len(kinds) == 0 {
		return nil, fmt.Errorf("the server lists no resources as %s", discovery.AcceptV2)
	}
	return kinds, nil
}

func (c *catalog) read(ctx context.Context, path, accept string, into any) error {
	body, err := c.api.Get().AbsPath(path).SetHeader("Accept", accept).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// refresh catches up with the CRDs that exist now. It reads them rather than discovery, which lags behind them.
func (c *catalog) refresh(ctx context.Context) error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	list, err := c.crds().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	removed := maps.Clone(c.crdVersions)
	for _, item := range list.Items {
		delete(removed, item.Name)
		if c.crdVersions[item.Name] == item.ResourceVersion {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		err := c.read(ctx, "/apis/apiextensions.k8s.io/v1/"+crdResource+"/"+item.Name, "application/json", &crd)
		if ignoreNotFound(err) != nil {
			return err
		}
		c.set(schema.ParseGroupResource(item.Name), customKind(&crd))
		c.crdVersions[item.Name] = crd.ResourceVersion
	}
	for name := range removed {
		c.set(schema.ParseGroupResource(name), nil)
		delete(c.crdVersions, name)
	}
	return nil
}

// customKind returns nil for a CRD that serves nothing. Like the real controllers it takes the version that discovery
// prefers, unless that needs a conversion webhook, which may have gone with the subject.
func customKind(crd *apiextensionsv1.CustomResourceDefinition) *kind {
	var version, stored string
	var served []string
	for _, v := range crd.Spec.Versions {
		if !v.Served {
			continue
		}
		if served = append(served, v.Name); version == "" || apiversion.CompareKubeAwareVersionStrings(v.Name, version) > 0 {
			version = v.Name
		}
		if v.Storage {
			stored = v.Name
		}
	}
	if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		version = cmp.Or(stored, version)
	}
	// The server serves a CRD whose names are accepted only once it is established.
	if version == "" || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return nil
	}
	return &kind{
		resource: schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural},
		name:     crd.Spec.Names.Kind, namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped, served: served,
	}
}

// set follows a resource as k, or with nil no longer.
func (c *catalog) set(id schema.GroupResource, k *kind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.kinds[id]; old != nil {
		if k != nil && k.resource == old.resource && k.name == old.name && k.namespaced == old.namespaced && slices.Equal(k.served, old.served) {
			return
		}
		old.stop()
		delete(c.kinds, id)
	}
	if k != nil {
		c.follow(k)
		c.kinds[id] = k
	}
}

func (c *catalog) follow(k *kind) {
	k.client = c.client.Resource(k.resource)
	_, informer := newInformer(k.client, &metav1.PartialObjectMetadata{}, func(before, after *metav1.PartialObjectMetadata) {
		if after == nil {
			c.graph.deleted.Add(before.UID, nil)
		}
		c.graph.replace(cmp.Or(after, before).UID, newObject(k, after))
	})
	ctx, cancel := context.WithCancel(c.run.ctx)
	stopped := make(chan struct{})
	c.run.tasks.Go(func() {
		defer close(stopped)
		informer.RunWithContext(ctx)
	})
	k.stop = func() {
		cancel()
		<-stopped
		for _, o := range c.graph.ofKind(k) {
			c.graph.replace(o.UID, nil)
		}
	}
}

func (c *catalog) all() []*kind {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.kinds))
}

// kindOf returns nil if the reference names no known kind.
func (c *catalog) kindOf(ref metav1.OwnerReference) *kind {
	for _, k := range c.all() {
		if k.is(ref) {
			return k
		}
	}
	return nil
}

func (k *kind) is(ref metav1.OwnerReference) bool {
	named := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	return k.name == named.Kind && k.resource.Group == named.Group && slices.Contains(k.served, named.Version)
}
