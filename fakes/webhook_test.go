package fakes_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// webhook has admit decide on each update and deletion in the namespace, and returns once the API server asks it.
func (w *world) webhook(admit func(*admissionv1.AdmissionRequest) bool) (remove func()) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			isDryRun := *review.Request.DryRun
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: !isDryRun && admit(review.Request)}
			_ = json.NewEncoder(out).Encode(review)
		}
	}))
	name := w.namespace.GetName()
	configuration := w.create(w.parse(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s},
webhooks: [{name: test.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 30, clientConfig: {url: %q, caBundle: %q},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{apiGroups: ["", example.com], apiVersions: ["*"], resources: ["*/*"], operations: [UPDATE, DELETE], scope: Namespaced},
    {apiGroups: [""], apiVersions: [v1], resources: [namespaces, namespaces/*], operations: [UPDATE, DELETE]}]}]}`,
		name, server.URL, base64.StdEncoding.EncodeToString(certificateOf(server)))))
	w.Eventually(func() error {
		return w.client(w.namespace).Delete(w.ctx, name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	}).Should(MatchError(ContainSubstring("denied the request")))
	return func() {
		w.Expect(w.client(configuration).Delete(context.WithoutCancel(w.ctx), name, metav1.DeleteOptions{})).To(Succeed())
		server.Close()
	}
}

// A webhook that protects objects by their names admits a deletecollection, for which the API server gives it none.
func webhookSeesTheDeletion(w *world) {
	w.create(w.named(configMap, "protected"))
	w.create(w.named(widget, "protected"))
	w.create(w.parse(podText))
	var mu sync.Mutex
	var asked []string
	defer w.webhook(func(r *admissionv1.AdmissionRequest) bool {
		if r.Resource.Resource == "namespaces" && r.Operation == admissionv1.Delete {
			return true
		}
		var options metav1.DeleteOptions
		_ = json.Unmarshal(r.Options.Raw, &options)
		options.TypeMeta = metav1.TypeMeta{}
		text, _ := json.Marshal(options)
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, fmt.Sprintf("%s %s %s by %s", r.Operation, strings.TrimSuffix(r.Resource.Resource+"/"+r.SubResource, "/"), text, r.UserInfo.Username))
		return r.Name != "protected"
	})()
	w.delete(w.namespace, background)
	w.await("gone", w.namespace)

	mu.Lock()
	defer mu.Unlock()
	const by = " by system:serviceaccount:kube-system:namespace-controller"
	slices.Sort(asked)
	w.Expect(slices.Compact(asked)).To(Equal([]string{
		`DELETE configmaps {"propagationPolicy":"Background"}` + by,
		`DELETE pods {"propagationPolicy":"Background"}` + by,
		`DELETE widgets {"propagationPolicy":"Background"}` + by,
		`UPDATE namespaces/finalize {}` + by,
		`UPDATE namespaces/status {}` + by,
	}))
}

func refusedPods(w *world) {
	pod, other := w.create(w.parse(podText)), w.create(w.named(configMap, "other"))
	remove := w.webhook(func(r *admissionv1.AdmissionRequest) bool { return r.Resource.Resource != "pods" })
	w.delete(w.namespace, background)
	w.await("gone", other)
	w.Eventually(w.conditions).Should(ContainElement(And(HavePrefix("NamespaceDeletionContentFailure True"), ContainSubstring("denied the request"))))
	w.stays("live", pod)
	remove()
	w.await("gone", w.namespace)
}
