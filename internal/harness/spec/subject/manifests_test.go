package subject_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestANamespaceIsGivenToTheObjectsThatNameNone(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{
		"kustomization.yaml": "resources: [a.yaml]",
		"a.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: b, namespace: own}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c}}`,
	})
	for _, source := range []string{"kustomize: .", "path: a.yaml"} {
		s, err := subject.Parse("s.yaml", dir, []byte(file("manifests: [{"+source+", namespace: home}]")))
		NewWithT(t).Expect(s, err).To(HaveField("Manifests", ConsistOf(
			HaveKeyWithValue("metadata", object{"name": "a", "namespace": "home"}),
			HaveKeyWithValue("metadata", object{"name": "b", "namespace": "own"}),
			HaveKeyWithValue("metadata", object{"name": "c"}),
		)), source)
	}
}
