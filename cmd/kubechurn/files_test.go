package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestValidateRefusesAKindThatNothingDefines(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "crd.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: apps.example.com},
  spec: {group: example.com, names: {kind: App}, versions: [{name: v1, served: true}]}}`)
	putFile(t, "installer.yaml", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: installer},
  rules: [{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}]}`)
	for _, c := range []struct{ input, more, want string }{
		{"example.com/v1, kind: App", "", `kubechurn.yaml:6: nothing defines the kind "App" in "example.com/v1"; list its CRD`},
		{"example.com/v1, kind: App", "crds: crd.yaml", ""},
		{"example.com/v1, kind: App", "manifests: installer.yaml", ""},
		{"example.com/v2, kind: App", "manifests: crd.yaml", `did you mean apiVersion "example.com/v1"?`},
		{"v1, kind: Configmap", "manifests: installer.yaml", `did you mean "ConfigMap"?`},
	} {
		input := "name: echo, apply: [{apiVersion: " + c.input + ", metadata: {name: $(NAME)}}],"
		putFile(t, "kubechurn.yaml", strings.Replace(ownSubject, "name: echo,", input, 1)+c.more)
		status, _, stderr := inProcess(t, "validate kubechurn.yaml")
		g := NewWithT(t)
		g.Expect(stderr).To(ContainSubstring(c.want))
		g.Expect(status).To(Equal(map[bool]int{true: exitPassed, false: exitBadInput}[c.want == ""]), stderr)
	}
}
