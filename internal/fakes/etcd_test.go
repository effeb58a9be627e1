package fakes

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheKeysOfANamespaceAndItsObjectsBelongToIt(t *testing.T) {
	for key, want := range map[string]string{
		"/registry/namespaces/team-a":                                  "team-a",
		"/registry/pods/team-a/web":                                    "team-a",
		"/registry/services/specs/team-a/web":                          "team-a",
		"/registry/example.com/widgets/team-a/web":                     "team-a",
		"/registry/clusterroles/team-a":                                "",
		"/registry/example.com/gadgets/team-a":                         "",
		"/registry/apiextensions.k8s.io/customresourcedefinitions/a.b": "",
		"/registry/health":                                             "",
	} {
		parsed, found := parseKey(key)
		NewWithT(t).Expect([]any{parsed.namespace, found}).To(Equal([]any{want, want != ""}), key)
	}
}
