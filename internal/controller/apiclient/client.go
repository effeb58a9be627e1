// Package apiclient talks to the API server with no client-side rate limit and no hidden retries:
// callers see every failure at once, and back off in a way that cancellation can interrupt.
package apiclient

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
)

const (
	dialTimeout  = 10 * time.Second
	writeTimeout = 10 * time.Second
)

// Client owns its connections to one API server.
type Client struct {
	config *rest.Config
	http   *http.Client
	dialer *dialer

	mu     sync.Mutex
	groups map[schema.GroupVersion]*rest.RESTClient
}

// New returns a client for the types in scheme. It does not connect yet.
func New(config *rest.Config, scheme *runtime.Scheme) (*Client, error) {
	config = rest.CopyConfig(config)
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	d := &dialer{tracked: connrotation.NewDialer(config.Dial)}
	config.Dial = d.dial
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 0
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	if config.Transport == nil {
		// Innermost, so that a slow wrapper of the caller's does not hold a turn at the gate.
		config.WrapTransport = transport.Wrappers(newDialGate, config.WrapTransport)
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, http: httpClient, dialer: d, groups: map[schema.GroupVersion]*rest.RESTClient{}}, nil
}

// Connection lets another client library use the same settings and connections.
func (c *Client) Connection() (*rest.Config, *http.Client) { return rest.CopyConfig(c.config), c.http }

// Close closes every connection for good.
func (c *Client) Close() { c.dialer.close() }

func (c *Client) group(version schema.GroupVersion) (*rest.RESTClient, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, ok := c.groups[version]; ok {
		return client, nil
	}
	config := *c.config
	config.GroupVersion, config.APIPath = &version, "/apis"
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	// A custom resource's group always has a dot, and only built-in types speak protobuf.
	if !strings.Contains(version.Group, ".") {
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	client, err := rest.RESTClientForConfigAndClient(&config, c.http)
	if err == nil {
		c.groups[version] = client
	}
	return client, err
}

// Collection is the objects of one resource in one namespace.
type Collection struct {
	client    *Client
	resource  schema.GroupVersionResource
	namespace string
	selector  string
}

// In returns the collection of a resource in a namespace, or in the cluster if that is empty.
func (c *Client) In(namespace string, resource schema.GroupVersionResource) Collection {
	return Collection{client: c, resource: resource, namespace: namespace}
}

// Matching narrows lists and watches to a label selector.
func (c Collection) Matching(selector string) Collection {
	c.selector = selector
	return c
}

func (c Collection) request(method string) (*rest.Request, error) {
	client, err := c.client.group(c.resource.GroupVersion())
	if err != nil {
		return nil, err
	}
	return client.Verb(method).MaxRetries(0).NamespaceIfScoped(c.namespace, c.namespace != "").Resource(c.resource.Resource), nil
}

func (c Collection) read(options metav1.ListOptions) (*rest.Request, error) {
	req, err := c.request(http.MethodGet)
	if err != nil {
		return nil, err
	}
	options.LabelSelector = c.selector
	return req.SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion), nil
}

// ListWithContext lists the collection. The caller sets the deadline.
func (c Collection) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	req, err := c.read(options)
	if err != nil {
		return nil, err
	}
	return req.Do(ctx).Get()
}

// WatchWithContext watches the collection. The caller sets the deadline.
func (c Collection) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	req, err := c.read(options)
	if err != nil {
		return nil, err
	}
	stream, err := req.Watch(ctx)
	// client-go swallows a reset or a timeout that comes before the answer, and returns a watch that has ended.
	if _, isOpen := stream.(*watch.StreamWatcher); err == nil && !isOpen {
		return nil, errNoAnswer
	}
	return stream, err
}

var errNoAnswer = errors.New("the connection ended before the API server answered")

func (c Collection) write(ctx context.Context, method string, complete func(*rest.Request) *rest.Request) error {
	req, err := c.request(method)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return complete(req).Do(ctx).Error()
}

// Create creates an object.
func (c Collection) Create(ctx context.Context, object runtime.Object) error {
	return c.write(ctx, http.MethodPost, func(r *rest.Request) *rest.Request { return r.Body(object) })
}

// Update replaces an object, or a subresource of it.
func (c Collection) Update(ctx context.Context, object metav1.Object, subresource ...string) error {
	return c.write(ctx, http.MethodPut, func(r *rest.Request) *rest.Request {
		return r.Name(object.GetName()).SubResource(subresource...).Body(object)
	})
}

// Patch applies a JSON merge patch.
func (c Collection) Patch(ctx context.Context, name string, patch []byte) error {
	return c.write(ctx, http.MethodPatch, func(r *rest.Request) *rest.Request {
		return r.SetHeader("Content-Type", string(types.MergePatchType)).Name(name).Body(patch)
	})
}

// Delete deletes this very object, never a later one of the same name.
func (c Collection) Delete(ctx context.Context, object metav1.Object) error {
	return c.write(ctx, http.MethodDelete, func(r *rest.Request) *rest.Request {
		return r.Name(object.GetName()).Body(metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	})
}
