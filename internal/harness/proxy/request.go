package proxy

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func newParser() *request.RequestInfoFactory {
	return &request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
}

// describe says what a request asks for, as the history records it and as faults match it.
func describe(parser *request.RequestInfoFactory, r *http.Request, query url.Values, body []byte) *history.Request {
	// The parser logs any query that it cannot decode, so it is shown only the part that decides the verb.
	bare := &http.Request{Method: r.Method, URL: &url.URL{Path: r.URL.Path}}
	if isSet(query, "watch") {
		bare.URL.RawQuery = "watch=true"
	}
	info, err := parser.NewRequestInfo(bare)
	if err != nil || !info.IsResourceRequest {
		return &history.Request{Verb: verbOf(r.Method), Path: r.URL.Path}
	}
	described := &history.Request{
		Verb: info.Verb, Group: info.APIGroup, Version: info.APIVersion,
		Resource: info.Resource, Subresource: info.Subresource, Namespace: info.Namespace, Name: info.Name, DryRun: query.Get("dryRun") != "",
	}
	if info.APIGroup == "" && info.Resource == "namespaces" {
		described.Namespace = ""
	}
	switch info.Verb {
	case "create":
		described.Name = cmp.Or(info.Name, documentOf(r.Header, body).name())
	case "list", "watch", "deletecollection":
		described.StreamingList = described.IsWatch() && isSet(query, "sendInitialEvents")
		addSelectors(described, query)
		// A list from version 0 comes from the server's cache, in one piece.
		described.AnyVersion = info.Verb == "list" && query.Get("resourceVersion") == "0" && query.Get("continue") == ""
		described.Paged = info.Verb == "list" && !described.AnyVersion && (isSet(query, "limit") && query.Get("limit") != "" || query.Get("continue") != "")
	case "update", "patch", "delete":
		described.Unconditional = !namesVersion(info.Verb, r.Header, body)
	}
	return described
}

func addSelectors(described *history.Request, query url.Values) {
	byLabel, byField := query.Get("labelSelector"), query.Get("fieldSelector")
	described.Selector = strings.Trim(byLabel+","+byField, ",")
	selector, err := fields.ParseSelector(byField)
	if err != nil {
		return
	}
	namespace, _ := selector.RequiresExactMatch("metadata.namespace")
	name, _ := selector.RequiresExactMatch("metadata.name")
	described.Namespace, described.Name = cmp.Or(described.Namespace, namespace), cmp.Or(described.Name, name)
}

// isSet reads a boolean parameter as the API server does.
func isSet(query url.Values, key string) bool {
	return query.Has(key) && query.Get(key) != "0" && !strings.EqualFold(query.Get(key), "false")
}

func verbOf(method string) string {
	switch method {
	case http.MethodHead:
		return "get"
	case http.MethodPost:
		return "create"
	case http.MethodPut:
		return "update"
	default:
		return strings.ToLower(method)
	}
}
