// Package webhook decides which of a subject's webhooks are installed, stands in for cert-manager to give them
// certificates, and recognises their refusals among the API server's errors.
package webhook

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

type object = *unstructured.Unstructured

// Plan holds a subject's manifests in the form in which they are installed.
type Plan struct {
	// Manifests stay for as long as the subject is installed. They include its CRDs, and the Secrets that cert-manager would make.
	Manifests []map[string]any
	// Configurations hold the admission webhooks that one of the processes serves. They are installed only while the
	// processes run.
	Configurations []map[string]any
	// Skipped names the other webhooks of those configurations, and what was left out of cert-manager's objects.
	Skipped []string

	served map[types.NamespacedName]bool
	// secretOf has the Secret of each Certificate.
	secretOf map[types.NamespacedName]types.NamespacedName
	// issued has those Secrets, by what their Certificates ask for.
	issued map[string]object
}

// NewPlan works out what to install. For a subject without a workload, that is its CRDs and manifests as they are.
// upgraded is nil, or the plan of the release before, whose certificates it keeps.
func NewPlan(s *subject.Subject, upgraded *Plan) (*Plan, error) {
	p := &Plan{Manifests: slices.Concat(s.CRDs, s.Manifests), served: map[types.NamespacedName]bool{}}
	if !s.HasWorkload() {
		return p, nil
	}
	var objects []object
	for _, manifest := range p.Manifests {
		o := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(manifest)}
		if objects = append(objects, o); o.GetAPIVersion() == "v1" && o.GetKind() == "Service" {
			selector, _, _ := unstructured.NestedStringMap(o.Object, "spec", "selector")
			p.served[nameOf(o)] = slices.ContainsFunc(s.Processes, func(process subject.Process) bool {
				return Selects(nameOf(o).Namespace, selector, process.Workload)
			})
		}
	}
	objects, err := p.standInForCertManager(objects, cmp.Or(upgraded, p).issued)
	if err != nil {
		return nil, err
	}
	p.Manifests = nil
	for _, o := range objects {
		if cluster.IsWebhookConfiguration(o) && p.keepServed(o) {
			p.Configurations = append(p.Configurations, o.Object)
		} else {
			p.Manifests = append(p.Manifests, o.Object)
		}
	}
	return p, nil
}

// Selects reports whether a Service with that namespace and selector leads to the workload, which may be nil.
func Selects(namespace string, selector map[string]string, w *subject.Workload) bool {
	return w != nil && w.Namespace == namespace && len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(w.Template.Labels))
}

var serviceHost = regexp.MustCompile(`^([^.]+)\.([^.]+)\.svc(?:\.cluster\.local)?$`)

// ServiceAt returns the Service that a host name stands for.
func ServiceAt(host string) (_ types.NamespacedName, isService bool) {
	match := serviceHost.FindStringSubmatch(host)
	if match == nil {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Name: match[1], Namespace: match[2]}, true
}

// HasService reports whether some Service among the manifests leads to a process.
func (p *Plan) HasService() bool { return slices.Contains(slices.Collect(maps.Values(p.served)), true) }

// Serves reports whether a webhook's clientConfig leads to one of the processes.
func (p *Plan) Serves(clientConfig map[string]any) bool {
	var service types.NamespacedName
	service.Namespace, _, _ = unstructured.NestedString(clientConfig, "service", "namespace")
	service.Name, _, _ = unstructured.NestedString(clientConfig, "service", "name")
	if address, hasURL := clientConfig["url"].(string); hasURL {
		if parsed, err := url.Parse(address); err == nil {
			service, _ = ServiceAt(parsed.Hostname())
		}
	}
	return p.served[service]
}

// keepServed removes the webhooks that no process serves from the configuration. If none is served, it changes nothing
// and returns false.
func (p *Plan) keepServed(configuration object) bool {
	var served []any
	var skipped []string
	for _, hook := range hooksOf(configuration) {
		if p.Serves(mapAt(hook, "clientConfig")) {
			served = append(served, hook)
		} else {
			skipped = append(skipped, fmt.Sprintf("webhook %v of %s (its Service selects no process)", hook["name"], configuration.GetName()))
		}
	}
	if len(served) > 0 {
		configuration.Object["webhooks"], p.Skipped = served, append(p.Skipped, skipped...)
	}
	return len(served) > 0
}

// hooksOf returns the webhooks of a configuration, or the conversion webhook of a CRD. Changing them changes the object.
func hooksOf(o object) (hooks []map[string]any) {
	if conversion := mapAt(o.Object, "spec", "conversion", "webhook"); conversion != nil && o.GetKind() == "CustomResourceDefinition" {
		return []map[string]any{conversion}
	}
	listed, _ := o.Object["webhooks"].([]any)
	for _, hook := range listed {
		if hook, isMap := hook.(map[string]any); isMap {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func mapAt(fields map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	found, _ := value.(map[string]any)
	return found
}

func nameOf(o object) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(o.GetNamespace(), corev1.NamespaceDefault), Name: o.GetName()}
}
