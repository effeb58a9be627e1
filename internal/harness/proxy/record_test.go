package proxy_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestRequestsAreDescribed(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{})
	client, err := rest.HTTPClientFor(r.config(witness))
	r.Expect(err).NotTo(HaveOccurred())
	url, _ := r.proxy.Endpoint(witness)
	type request = history.Request
	for call, want := range map[string]request{
		"GET /version":                        {Verb: "get", Path: "/version"},
		"GET /apis/apps/v1":                   {Verb: "get", Path: "/apis/apps/v1"},
		"GET /api/v1/namespaces/x":            {Verb: "get", Resource: "namespaces", Name: "x"},
		"PUT /api/v1/namespaces/x/finalize":   {Verb: "update", Resource: "namespaces", Subresource: "finalize", Name: "x", Unconditional: true},
		"GET /api/v1/pods?watch=false":        {Verb: "list", Resource: "pods"},
		"GET /api/v1/watch/namespaces/x/pods": {Verb: "watch", Resource: "pods", Namespace: "x"},
		"DELETE /api/v1/namespaces/x/pods":    {Verb: "deletecollection", Resource: "pods", Namespace: "x"},
		"POST /api/v1/namespaces/x/pods":      {Verb: "create", Resource: "pods", Namespace: "x"},
		"PATCH /apis/apps/v1/namespaces/x/deployments/d/scale": {
			Verb: "patch", Group: "apps", Resource: "deployments", Subresource: "scale", Namespace: "x", Name: "d", Unconditional: true,
		},
		"GET /api/v1/pods?watch=1&labelSelector=a%3Db&fieldSelector=metadata.namespace%3Dx": {
			Verb: "watch", Resource: "pods", Namespace: "x", Selector: "a=b,metadata.namespace=x",
		},
		"GET /api/v1/pods?fieldSelector=metadata.namespace!%3Dx": {Verb: "list", Resource: "pods", Selector: "metadata.namespace!=x"},
		"GET /api/v1/namespaces?fieldSelector=metadata.name%3Dx": {Verb: "list", Resource: "namespaces", Name: "x", Selector: "metadata.name=x"},
		"GET /api/v1/pods?watch=1&sendInitialEvents=true":        {Verb: "watch", Resource: "pods", StreamingList: true},
		"GET /api/v1/pods?fieldSelector=nonsense&limit=many":     {Verb: "list", Resource: "pods", Selector: "nonsense", Paged: true},
	} {
		method, path, _ := strings.Cut(call, " ")
		r.send(client, method, url+path)
		requests := r.requests()
		want.ID, want.Process, want.Version = int64(len(requests)), witness, pick(want.Path == "", "v1", "")
		r.Expect(requests[len(requests)-1]).To(Equal(want), call)
	}
}

func TestCreatedObjectsAreNamedAndNothingElseIsKept(t *testing.T) {
	overEncodings(t, func(r *rig) {
		// Large enough for the API server to compress it for a client that accepts gzip, as this one does.
		data := map[string]string{"key": strings.Repeat("confidential ", 20_000)}
		generated, err := r.maps.Create(r.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "g-"}, Data: data}, metav1.CreateOptions{})
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(generated.Data).To(Equal(data))
		r.Expect(r.create(r.ctx, "named")).To(Succeed())
		r.Expect(r.create(r.ctx, "named")).To(Satisfy(apierrors.IsAlreadyExists))
		for range 2 {
			applied := applyv1.ConfigMap("applied", r.namespace).WithData(data)
			r.Expect(r.maps.Apply(r.ctx, applied, metav1.ApplyOptions{FieldManager: "confidential"})).Error().NotTo(HaveOccurred())
		}
		r.Expect(r.maps.Create(r.ctx, configMap("dry"), metav1.CreateOptions{DryRun: []string{"All"}})).Error().NotTo(HaveOccurred())

		r.Expect(r.responses()).To(Equal([]history.Response{
			{Status: 201, Created: generated.Name}, {Status: 201, Created: "named"}, {Status: 409},
			{Status: 201, Created: "applied"}, {Status: 200, Unchanged: true}, {Status: 201},
		}))
		var names []string
		for _, request := range r.requests() {
			names = append(names, request.Name)
		}
		r.Expect(names).To(Equal([]string{"", "named", "named", "applied", "applied", "dry"}))
		r.Expect(json.Marshal(r.all())).NotTo(Or(ContainSubstring("confidential"), ContainSubstring(shared.token)))
	})
}

func TestObjectIsNamedAlthoughItsCallerHasLeft(t *testing.T) {
	t.Parallel()
	arrived, commit := make(chan struct{}), make(chan struct{})
	_, inFront := standIn(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if request.Method == http.MethodPost {
			close(arrived)
			<-commit
			w.WriteHeader(http.StatusCreated)
		}
		_, _ = w.Write([]byte(`{"metadata": {"name": "generated"}}`))
	})
	r := newRig(t, wire{}, inFront)
	ctx, leave := context.WithCancel(r.ctx)
	done := r.createInBackground(ctx, "")
	<-arrived
	leave()
	r.Expect(<-done).To(MatchError(context.Canceled))
	// This follows the reset on the same connection, so the proxy has seen the caller leave.
	r.Expect(r.get("other")).To(Succeed())
	close(commit)
	r.Eventually(r.responses).Should(ContainElement(history.Response{Status: 201, Created: "generated"}))
}

func TestRealRefusalIsKept(t *testing.T) {
	overEncodings(t, func(r *rig) {
		config := r.config(subject)
		config.Impersonate.UserName = "nobody"
		_, err := r.client(config).ConfigMaps(r.namespace).List(r.ctx, from(""))
		r.Expect(err).To(MatchError(ContainSubstring(`"nobody" cannot list`)))
		r.Expect(r.responses()).To(Equal([]history.Response{{Status: 403, Refusal: err.Error()}}))
	})
}
