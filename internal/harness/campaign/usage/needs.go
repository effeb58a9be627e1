package usage

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// need is what the API server asks its authorizer about a request.
type need struct {
	process, verb string
	// resource includes the subresource. It is empty if url is set.
	group, resource, namespace, name string
	url                              string
}

// needsOf yields the needs of every request, also of those that failed or came during the teardown.
func needsOf(h *history.History) iter.Seq[need] {
	return func(yield func(need) bool) {
		mayCreate := map[int64]*history.Request{}
		for _, e := range h.Events {
			var needs []need
			switch {
			case e.Request != nil:
				r := e.Request
				if needs = needsOfRequest(r); r.Subresource == "" && (r.Verb == "patch" || r.Verb == "update") {
					mayCreate[r.ID] = r
				}
			case e.Response != nil && mayCreate[e.Response.Request] != nil && madeObject(e.Response):
				needs = []need{needOf(mayCreate[e.Response.Request]).to("create")}
			}
			for _, n := range needs {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// madeObject is also true of a dry run that would have made one.
func madeObject(r *history.Response) bool {
	return r.Created != "" || r.Status == http.StatusCreated || r.Lost == http.StatusCreated
}

func needsOfRequest(r *history.Request) []need {
	n := needOf(r)
	switch {
	case r.StreamingList:
		// The client falls back on a list where the server cannot stream one.
		return []need{n, n.to("list")}
	case n.verb == "get" && n.group == "" && slices.Contains([]string{"pods/exec", "pods/attach", "pods/portforward"}, n.resource):
		// A WebSocket starts with a get. Newer servers ask for create too, and so does the fallback on SPDY.
		return []need{n, n.to("create")}
	}
	return []need{n}
}

func needOf(r *history.Request) need {
	process := history.ProcessOf(r.Process)
	if r.Resource == "" {
		// The verbs of a URL are HTTP's methods.
		return need{process: process, verb: cmp.Or(map[string]string{"create": "post", "update": "put"}[r.Verb], r.Verb), url: r.Path}
	}
	n := need{
		process: process, verb: r.Verb, group: r.Group, resource: strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"),
		namespace: r.Namespace, name: r.Name,
	}
	if r.Verb == "create" && r.Subresource == "" || r.Verb == "deletecollection" {
		// The history took the name from the body or a selector, where the authorizer does not look for it.
		n.name = ""
	}
	if r.GroupResource() == "namespaces" && r.Verb != "list" && !r.IsWatch() {
		// To the authorizer, a Namespace is within itself.
		n.namespace = n.name
	}
	return n
}

func (n need) to(verb string) need {
	n.verb = verb
	return n
}

// rule is the narrowest rule that meets the need.
func (n need) rule() rbacv1.PolicyRule {
	if n.resource == "" {
		return rbacv1.PolicyRule{Verbs: []string{n.verb}, NonResourceURLs: []string{n.url}}
	}
	rule := rbacv1.PolicyRule{Verbs: []string{n.verb}, APIGroups: []string{n.group}, Resources: []string{n.resource}}
	if n.name != "" {
		rule.ResourceNames = []string{n.name}
	}
	return rule
}

// grantsRights reports whether the need is to write a role or a binding.
func (n need) grantsRights() bool {
	return n.group == rbacv1.GroupName && slices.Contains([]string{"create", "update", "patch"}, n.verb)
}
