package trial

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func parseObject(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// addPolicy has the subject bring a policy that admits an operation on its inputs only if the expression holds.
func addPolicy(t *testing.T, s *subject.Subject, operation, expression string) {
	const kind = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: rule}, kind: ValidatingAdmissionPolicy"
	s.Manifests = append(s.Manifests,
		parseObject(t, fmt.Sprintf(`{%s, spec: {validations: [{expression: %q}], matchConstraints: {objectSelector: {matchLabels: {echo: input}},
  resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [%s]}]}}}`, kind, expression, operation)),
		parseObject(t, "{"+kind+"Binding, spec: {policyName: rule, validationActions: [Deny]}}"))
}

func TestAPolicysDenialCountsAsAWebhooksDoes(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "outsider-served")
	addPolicy(t, s, "CREATE", "'example.com/tenant' in namespaceObject.metadata.labels")
	g.Expect(playBuiltin(t, s, "outsider-ignored")).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.StaleOutput)))))
}

func TestAPolicyThatKeepsContentHoldsUpNeitherPreflightNorCleanUp(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	addPolicy(t, s, "DELETE", "false")
	s.Timeouts.Released = s.Timeouts.Quiet
	res := play(t, s, Options{}, "[{join: team-a}, {work: team-a}, {delete: team-a}]")
	g.Expect(res.Violations).To(ContainElement(And(
		HaveField("Check", check.DeletionStuck), HaveField("Evidence", ContainElement(ContainSubstring("kept by a policy"))))), res.Reason)
	g.Expect(shared.Err()).NotTo(HaveOccurred())
}

// undoUpdates registers a webhook that puts one field of a resource back as it was, in the updates that meet a condition.
func undoUpdates(t *testing.T, resource, condition string, path ...string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var old any
		_ = json.NewDecoder(r.Body).Decode(&review)
		_ = json.Unmarshal(review.Request.OldObject.Raw, &old)
		pointer := ""
		for _, key := range path {
			old, pointer = old.(map[string]any)[key], pointer+"/"+key
		}
		patch, _ := json.Marshal([]any{map[string]any{"op": "add", "path": pointer, "value": old}})
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: patch}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	authority, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	g := NewWithT(t)
	g.Expect(shared.Cluster.AddWebhooks(t.Context(), []map[string]any{parseObject(t, fmt.Sprintf(`{
apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: undo},
webhooks: [{name: undo.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
  matchConditions: [{name: chosen, expression: %q}], rules: [{apiGroups: [""], apiVersions: [v1], resources: [%s], operations: [UPDATE]}]}]}`,
		server.URL, authority, condition, resource))})).To(Succeed())
	t.Cleanup(func() { g.Expect(shared.Cluster.RemoveWebhooks(context.Background())).To(Succeed()) })
}

func TestAWriteThatAdmissionUndoesAccusesNobody(t *testing.T) {
	const served = "{join: team-a}, {expect: {served: team-a}}, "
	s, labels := specimenSubject(t, "per-namespace"), []string{"metadata", "labels"}
	for _, c := range []struct {
		name, steps, resource, condition string
		path                             []string
		says                             string
	}{
		{"leave", served + "{leave: team-a}, {expect: {released: team-a}}", "namespaces", "'example.com/tenant' in oldObject.metadata.labels", labels,
			"the leave of team-a did not happen: a mutating webhook or policy undid the change to the label example.com/tenant"},
		{"join", "{join: team-a}, {expect: {served: team-a}}", "namespaces", "object.metadata.name == 'team-a'", labels, "the join of team-a did not happen"},
		{"update", served + "{update: team-a}, {expect: {done: team-a}}", "configmaps", "has(oldObject.data)", []string{"data"}, "undid the change to data.text"},
		{"damage", served + "{damage: {namespace: team-a, by: edit}}, {expect: {done: team-a}}", "secrets", "true", labels, "the edit of secrets work-00001-echo did not happen"},
		{"hold", served + "{delete: {namespace: team-a, hold: 1s}}", "namespaces", "has(object.metadata.finalizers)", []string{"metadata", "finalizers"}, "kubechurn.io/hold"},
	} {
		t.Run(c.name, func(t *testing.T) {
			undoUpdates(t, c.resource, c.condition, c.path...)
			NewWithT(t).Expect(play(t, s, Options{Generic: true}, "["+c.steps+"]")).To(verdict(result.Skipped, c.says))
		})
	}
}
