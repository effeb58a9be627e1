package usage

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func object(kind, metadata, rest string) (o scenario.Object) {
	text := fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {%s}, %s}", kind, metadata, rest)
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		panic(err)
	}
	return o
}

const (
	manager = "{kind: ServiceAccount, namespace: system, name: manager}"
	getPods = `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`
)

func bindTo(role, subjects string) scenario.Object {
	return object("ClusterRoleBinding", "name: "+role, fmt.Sprintf("roleRef: {kind: ClusterRole, name: %s}, subjects: [%s]", role, subjects))
}

func subjectWith(manifests ...scenario.Object) *subject.Subject {
	return &subject.Subject{Manifests: manifests, Processes: []subject.Process{
		{Name: "manager", ServiceAccount: "system/manager"}, {Name: "admin"}, {Name: "stub", ServiceAccount: "other/stub", Helper: true},
	}}
}

func rbacOf(s *subject.Subject, scripts ...*script) *result.RBAC {
	tally := NewTally(s)
	for _, one := range scripts {
		tally.Add(&one.History)
	}
	return tally.RBAC()
}

func unusedOf(s *subject.Subject, scripts ...*script) (unused []string) {
	for _, p := range rbacOf(s, scripts...).Unused {
		unused = append(unused, strings.TrimSpace(p.Role+": "+p.Verb+" "+p.Resource+p.URL+" "+p.ResourceName))
	}
	return unused
}

func sent(requests ...history.Request) *script { return new(script).send(requests...) }

func TestWhatARequestUses(t *testing.T) {
	type request = history.Request
	answered := func(r request, response history.Response) *script {
		response.Request = 1
		return sent(r).add(history.Event{Response: &response})
	}
	const pods = `apiGroups: [""], resources: [pods], `
	patch := request{Verb: "patch", Resource: "pods", Name: "a"}
	for name, c := range map[string]struct {
		rule   string
		script *script
		unused string
	}{
		"a watch":            {pods + "verbs: [get, list, watch]", sent(request{Verb: "watch", Resource: "pods"}), "get pods, list pods"},
		"a streaming list":   {pods + "verbs: [get, list, watch]", sent(request{Verb: "watch", Resource: "pods", StreamingList: true}), "get pods"},
		"a patch":            {pods + "verbs: [create, patch]", answered(patch, history.Response{Status: 200}), "create pods"},
		"a creating apply":   {pods + "verbs: [create, patch]", answered(patch, history.Response{Created: "a"}), ""},
		"its dry run":        {pods + "verbs: [create, patch]", answered(patch, history.Response{Status: 201}), ""},
		"a replica":          {pods + "verbs: [get]", sent(request{Process: "manager#2", Verb: "get", Resource: "pods"}), ""},
		"another process":    {pods + "verbs: [get]", sent(request{Process: "admin", Verb: "get", Resource: "pods"}), "get pods"},
		"another group":      {pods + "verbs: [get]", sent(request{Verb: "get", Group: "metrics.k8s.io", Resource: "pods"}), "get pods"},
		"a name":             {pods + "verbs: [patch], resourceNames: [a, b]", sent(patch), "patch pods b"},
		"a name in the body": {pods + "verbs: [create], resourceNames: [a]", sent(request{Verb: "create", Resource: "pods", Name: "a"}), "create pods a"},
		"wildcards":          {`apiGroups: ["*"], resources: ["*", secrets], verbs: ["*"]`, sent(patch), "* secrets"},
		"a subresource": {
			`apiGroups: [""], resources: [pods, pods/status, "*/status", pods/log], verbs: [patch]`,
			sent(request{Verb: "patch", Resource: "pods", Subresource: "status"}), "patch pods, patch pods/log",
		},
		"a command over a WebSocket": {
			`apiGroups: [""], resources: [pods/exec], verbs: [get, create]`, sent(request{Verb: "get", Resource: "pods", Subresource: "exec"}), "",
		},
		"URLs": {
			`nonResourceURLs: [/metrics, "/logs/*"], verbs: [get, post]`,
			sent(request{Verb: "get", Path: "/logs/a"}, request{Verb: "create", Path: "/metrics"}), "post /logs/*, get /metrics",
		},
		"no request of its own": {
			`apiGroups: [""], resources: [pods, pods/finalizers, nodes/metrics, users], verbs: [update, bind, escalate, use, impersonate]`, sent(), "update pods",
		},
	} {
		s := subjectWith(object("ClusterRole", "name: r", "rules: [{"+c.rule+"}]"), bindTo("r", manager))
		if got := strings.ReplaceAll(strings.Join(unusedOf(s, c.script), ", "), "ClusterRole r: ", ""); got != c.unused {
			t.Errorf("%s leaves %q unused, want %q", name, got, c.unused)
		}
	}
}

func TestARoleBindingReachesOnlyItsNamespace(t *testing.T) {
	g := NewWithT(t)
	s := subjectWith(
		object("Role", "name: r, namespace: system", `rules: [{apiGroups: [""], resources: [pods, namespaces], verbs: [get, list]}]`),
		object("Role", "name: r, namespace: other", getPods),
		object("RoleBinding", "name: r, namespace: system", "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: manager}]"),
		object("ClusterRole", "name: tenant", `rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]`),
	)
	s.Tenant.Join = subject.Join{{Writes: subject.Writes{Apply: []scenario.Object{
		object("RoleBinding", `name: t, namespace: "$(NAMESPACE)"`, "roleRef: {kind: ClusterRole, name: tenant}, subjects: ["+manager+"]"),
	}}}}
	first := sent(listPods, history.Request{Verb: "get", Resource: "pods", Namespace: "team-a"})
	second := sent(history.Request{Verb: "list", Resource: "pods", Namespace: "system"}, history.Request{Verb: "get", Resource: "namespaces", Name: "system"})
	g.Expect(unusedOf(s, first)).To(And(HaveLen(5), ContainElement("ClusterRole tenant: list pods"), Not(ContainElement("ClusterRole tenant: get pods"))))
	g.Expect(unusedOf(s, first, second)).To(HaveExactElements("Role system/r: list namespaces", "Role system/r: get pods"))
	g.Expect(rbacOf(s, first, second).Permissions).To(Equal(6))
}

func TestWhichRolesAreListed(t *testing.T) {
	s := subjectWith(
		object("ClusterRole", "name: all, labels: {part: a}", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: a}}]}, "+getPods), bindTo("all", manager),
		object("ClusterRole", "name: part, labels: {part: a}", getPods),
		object("ClusterRole", `name: viewer, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}`, getPods), bindTo("edit", manager),
		object("ClusterRole", `name: for-admins, labels: {rbac.authorization.k8s.io/aggregate-to-admin: "true"}`, getPods),
		object("ClusterRole", "name: group", getPods), bindTo("group", `{kind: Group, name: "system:serviceaccounts:system"}`),
		object("ClusterRole", "name: user", getPods), bindTo("user", `{kind: User, name: "system:serviceaccount:system:manager"}`),
		object("ClusterRole", "name: helper", getPods), bindTo("helper", "{kind: ServiceAccount, namespace: other, name: stub}"),
		object("ClusterRole", "name: namesake", getPods), bindTo("namesake", "{kind: ServiceAccount, namespace: other, name: manager}"),
		object("ClusterRole", "name: shared", getPods), bindTo("shared", `{kind: Group, name: "system:authenticated"}`),
	)
	NewWithT(t).Expect(unusedOf(s, sent(history.Request{Process: "stub", Verb: "get", Resource: "pods"}))).To(HaveExactElements(
		"ClusterRole group: get pods", "ClusterRole part: get pods", "ClusterRole user: get pods", "ClusterRole viewer: get pods"))
}

func TestThereIsNoListForAClusterAdminOrWithoutARun(t *testing.T) {
	g, role := NewWithT(t), object("ClusterRole", "name: r", getPods)
	g.Expect(rbacOf(subjectWith(role, bindTo("r", manager), bindTo("cluster-admin", manager)), sent())).To(BeNil())
	g.Expect(rbacOf(subjectWith(role, bindTo("r", manager)))).To(BeNil())
}

func TestAProcessThatWritesBindingsIsNamed(t *testing.T) {
	g, s := NewWithT(t), subjectWith(object("ClusterRole", "name: r", getPods), bindTo("r", manager))
	request := history.Request{Verb: "list", Group: "rbac.authorization.k8s.io", Resource: "rolebindings"}
	g.Expect(rbacOf(s, sent(request)).Granters).To(BeEmpty())
	request.Verb = "create"
	g.Expect(rbacOf(s, sent(request)).Granters).To(ConsistOf("manager"))
}
