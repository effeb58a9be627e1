package fakes_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

// wiretap is a proxy for the API server that notes what a namespace controller sends.
type wiretap struct {
	config *rest.Config

	mu sync.Mutex
	// total counts all requests, and observable describes those that a subject or a webhook can notice.
	total      int
	observable []string
}

// observe returns "" for the two kinds of request that the fake may leave out. A read passes no admission and changes
// nothing. Nor does a deletecollection that finds no object, since admission is asked about each object in turn.
func observe(w *world, r *http.Request) string {
	if r.Method == http.MethodGet {
		return ""
	}
	if r.Method != http.MethodDelete {
		return r.Method + " " + r.URL.Path
	}
	var found struct{ Items []any }
	listed, err := w.cluster.Typed.Discovery().RESTClient().Get().AbsPath(r.URL.Path).DoRaw(r.Context())
	if err == nil && json.Unmarshal(listed, &found) == nil && found.Items != nil && len(found.Items) == 0 {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var options metav1.DeleteOptions
	_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, &options)
	options.TypeMeta = metav1.TypeMeta{}
	text, _ := json.Marshal(options)
	// Events are one collection under two names, of which the real controller empties whichever it comes to first.
	path := strings.Replace(r.URL.RequestURI(), "/apis/events.k8s.io/", "/api/", 1)
	return fmt.Sprintf("DELETE %s %s %v", path, text, err)
}

func startWiretap(t *testing.T, w *world) *wiretap {
	target, err := url.Parse(w.cluster.Config.Host)
	w.Expect(err).NotTo(HaveOccurred())
	forwarder := func(config *rest.Config) http.Handler {
		transport, err := rest.TransportFor(config)
		w.Expect(err).NotTo(HaveOccurred())
		return &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	}
	asAdmin, withOwnToken := forwarder(w.cluster.Config), forwarder(rest.AnonymousClientConfig(w.cluster.Config))
	tap, name := &wiretap{}, w.namespace.GetName()
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, name) {
			seen := strings.ReplaceAll(observe(w, r), name, "NAME")
			tap.mu.Lock()
			if tap.total++; seen != "" {
				tap.observable = append(tap.observable, seen)
			}
			tap.mu.Unlock()
		}
		if r.Header.Get("Authorization") == "" {
			asAdmin.ServeHTTP(out, r)
		} else {
			withOwnToken.ServeHTTP(out, r)
		}
	}))
	t.Cleanup(server.Close)
	tap.config = &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: certificateOf(server)}}
	return tap
}

// requestsToDelete fills a namespace, and returns what the controller that start starts sends to delete it. Each request
// is listed once, since both controllers repeat themselves as conflicts and timing have it.
func requestsToDelete(t *testing.T, c *cluster.Cluster, start func(*rest.Config)) []string {
	w := newWorld(t, c)
	w.create(w.named(configMap, "one"))
	w.create(w.named(configMap, "two"))
	w.create(w.named("versions.example.com/v1alpha1 Gadget", "gadget"))
	w.create(w.parse(podText))
	w.create(w.parse(`{apiVersion: v1, kind: Service, metadata: {name: service}, spec: {ports: [{port: 80}]}}`))
	w.create(w.parse(`{apiVersion: v1, kind: Event, metadata: {name: event}, involvedObject: {namespace: ` + w.namespace.GetName() + `}}`))
	holder := w.create(held(w.named(widget, "held"), hold))
	tap := startWiretap(t, w)
	start(tap.config)
	sent := func() []string {
		tap.mu.Lock()
		defer tap.mu.Unlock()
		return slices.Clone(tap.observable)
	}
	w.delete(w.namespace, background)
	w.Eventually(func() int { return strings.Count(fmt.Sprint(sent()), "/widgets ") }).Should(BeNumerically(">=", 2), "what is held is deleted again")
	w.release(holder)
	w.await("gone", w.namespace)

	requests := sent()
	w.Expect(requests[0]).To(HavePrefix("DELETE /api/v1/namespaces/NAME/pods "))
	w.Expect(requests[len(requests)-1]).To(Equal("PUT /api/v1/namespaces/NAME/finalize"))
	tap.mu.Lock()
	defer tap.mu.Unlock()
	t.Logf("%d requests, of which %d are observable", tap.total, len(requests))
	slices.Sort(requests)
	return slices.Compact(requests)
}

func TestConformanceOfTheNamespaceControllersRequests(t *testing.T) {
	c := bareCluster(t)
	w := newWorld(t, c)
	const version = `served: true, schema: {openAPIV3Schema: {type: object}}`
	gadgets := w.parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.versions.example.com},
spec: {group: versions.example.com, scope: Namespaced, names: {kind: Gadget, plural: gadgets},
  versions: [{name: v1alpha1, storage: true, ` + version + `}, {name: v1, storage: false, ` + version + `}]}}`)
	w.Expect(c.Install(w.ctx, []map[string]any{gadgets.Object}, nil)).To(BeZero())

	var ofFake, ofReal []string
	t.Run("fake", func(t *testing.T) {
		ofFake = requestsToDelete(t, c, func(config *rest.Config) {
			stop, err := fakes.Start(t.Context(), config)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			t.Cleanup(stop)
		})
	})
	t.Run("real", func(t *testing.T) {
		ofReal = requestsToDelete(t, c, func(config *rest.Config) { startControllerManager(t, c, config, "namespace") })
	})
	t.Log(strings.Join(ofReal, "\n"))
	w.Expect(ofFake).To(Equal(ofReal))
}
