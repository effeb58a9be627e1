package cluster

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"
)

// admissionKinds lists the kinds of webhook configuration, in the reverse of the order in which the API server calls
// them.
var admissionKinds = []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}

// admissionMarker names a configuration that is called before any other of its kind.
const admissionMarker = "0-kubechurn-marker"

// IsWebhookConfiguration reports whether the object registers admission webhooks.
func IsWebhookConfiguration(o *unstructured.Unstructured) bool {
	return o.GroupVersionKind().Group == admissionv1.GroupName && slices.Contains(admissionKinds, o.GetKind())
}

func (c *Cluster) configurations(kind string) dynamic.ResourceInterface {
	return c.Dynamic.Resource(admissionv1.SchemeGroupVersion.WithResource(strings.ToLower(kind) + "s"))
}

// AddWebhooks applies webhook configurations, and returns when the API server heeds them.
func (c *Cluster) AddWebhooks(ctx context.Context, configurations []map[string]any) error {
	objects, err := decode(configurations)
	if err != nil {
		return err
	}
	for _, kind := range admissionKinds {
		ofKind := slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o.GetKind() != kind })
		for _, o := range ofKind {
			o.SetNamespace("")
			if err := apply(ctx, c.configurations(kind), o); err != nil {
				return fmt.Errorf("install %s: %w", describe(o), err)
			}
		}
		if len(ofKind) > 0 {
			if err := c.awaitAdmission(ctx, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// RemoveWebhooks deletes every webhook configuration, whoever made it, and returns when the API server calls none.
func (c *Cluster) RemoveWebhooks(ctx context.Context) error {
	others := metav1.ListOptions{FieldSelector: "metadata.name!=" + admissionMarker}
	for _, kind := range slices.Backward(admissionKinds) {
		found, err := c.configurations(kind).List(ctx, others)
		if err != nil {
			return err
		}
		for _, o := range found.Items {
			if err := c.uninstallOne(ctx, &o); err != nil {
				return fmt.Errorf("uninstall %s: %w", describe(&o), err)
			}
		}
		if len(found.Items) > 0 {
			if err := c.awaitAdmission(ctx, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// ActiveWebhooks returns the webhooks that have rules and an authority to trust, each as its kind and name.
func (c *Cluster) ActiveWebhooks(ctx context.Context) (map[string]bool, error) {
	active := map[string]bool{}
	for _, kind := range admissionKinds {
		found, err := c.configurations(kind).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, o := range found.Items {
			hooks, _ := o.Object["webhooks"].([]any)
			for _, hook := range hooks {
				fields := hook.(map[string]any)
				// A manifest may hold a placeholder for the authority.
				encoded, _, _ := unstructured.NestedString(fields, "clientConfig", "caBundle")
				if authority, _ := base64.StdEncoding.DecodeString(encoded); bytes.Contains(authority, []byte("BEGIN CERTIFICATE")) && fields["rules"] != nil {
					active[fmt.Sprintf("%v (%s)", fields["name"], kind)] = true
				}
			}
		}
	}
	return active, nil
}

// MayWriteWebhooks reports whether the ServiceAccount "namespace/name" may create or change some webhook configuration.
func (c *Cluster) MayWriteWebhooks(ctx context.Context, serviceAccount string) (bool, error) {
	namespace, name, _ := strings.Cut(serviceAccount, "/")
	typed, _, err := c.Clients(func(admin http.RoundTripper) http.RoundTripper {
		return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: "system:serviceaccount:" + namespace + ":" + name}, admin)
	})
	if err != nil {
		return false, err
	}
	review, err := typed.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx,
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	hasAny := func(granted []string, wanted ...string) bool {
		return slices.ContainsFunc(granted, func(g string) bool { return g == "*" || slices.Contains(wanted, g) })
	}
	return slices.ContainsFunc(review.Status.ResourceRules, func(rule authorizationv1.ResourceRule) bool {
		return hasAny(rule.APIGroups, admissionv1.GroupName) && hasAny(rule.Verbs, "create", "update", "patch") &&
			hasAny(rule.Resources, "mutatingwebhookconfigurations", "validatingwebhookconfigurations")
	}), nil
}

// AwaitAdmission returns when the API server heeds all webhook configurations as they are now.
func (c *Cluster) AwaitAdmission(ctx context.Context) error {
	for _, kind := range admissionKinds {
		if err := c.awaitAdmission(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// awaitAdmission waits until the API server has loaded all changes to one kind of webhook configuration. It writes a
// marker configuration whose match condition fails with a unique text, and repeats a labelled dry run until that text
// comes back. The server loads changes to one kind in order, so by then it has all earlier ones.
func (c *Cluster) awaitAdmission(ctx context.Context, kind string) error {
	serial, label := "serial_"+rand.String(10), "kubechurn.io/marker"
	marker := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": admissionv1.SchemeGroupVersion.String(), "kind": kind, "metadata": map[string]any{"name": admissionMarker},
		"webhooks": []any{map[string]any{
			"name": "marker.kubechurn.io", "admissionReviewVersions": []any{"v1"}, "sideEffects": "None",
			"clientConfig":    map[string]any{"service": map[string]any{"namespace": metav1.NamespaceSystem, "name": "never-called"}},
			"rules":           []any{map[string]any{"apiGroups": []any{""}, "apiVersions": []any{"v1"}, "resources": []any{"configmaps"}, "operations": []any{"CREATE"}}},
			"objectSelector":  map[string]any{"matchLabels": map[string]any{label: kind}},
			"matchConditions": []any{map[string]any{"name": "fails", "expression": "object." + serial + " == 1"}},
		}},
	}}
	if err := apply(ctx, c.configurations(kind), marker); err != nil {
		return fmt.Errorf("check that webhooks are in effect: %w", err)
	}
	dryRun := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: admissionMarker, Labels: map[string]string{label: kind}}}
	return c.await(ctx, "webhooks to take effect", func(ctx context.Context) (bool, error) {
		_, err := c.Typed.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, dryRun, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), serial), nil
	})
}
