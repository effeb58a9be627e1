package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
)

// PolicyBindingKind is the kind of object that puts a validating admission policy in force.
const PolicyBindingKind = "ValidatingAdmissionPolicyBinding"

// BindPolicies applies bindings of validating admission policies, and returns when the API server heeds them.
func (c *Cluster) BindPolicies(ctx context.Context, bindings []map[string]any) error {
	objects, err := decode(bindings)
	if err != nil || len(objects) == 0 {
		return err
	}
	for _, o := range objects {
		o.SetNamespace("")
		if err := apply(ctx, c.configurations(PolicyBindingKind), o); err != nil {
			return fmt.Errorf("install %s: %w", describe(o), err)
		}
	}
	return c.awaitPolicies(ctx)
}

// UnbindPolicies deletes every such binding, whoever made it, and returns when no policy denies anything.
func (c *Cluster) UnbindPolicies(ctx context.Context) error {
	found, err := c.configurations(PolicyBindingKind).List(ctx, metav1.ListOptions{})
	if err != nil || len(found.Items) == 0 {
		return err
	}
	for _, o := range found.Items {
		if err := c.uninstallOne(ctx, &o); err != nil {
			return fmt.Errorf("uninstall %s: %w", describe(&o), err)
		}
	}
	return c.awaitPolicies(ctx)
}

// awaitPolicies waits until the API server has loaded all changes to policies and bindings. It creates a marker policy,
// and repeats a labelled dry run until the marker warns about it. The server loads changes to one kind in order, so by
// then it has all earlier ones.
func (c *Cluster) awaitPolicies(ctx context.Context) error {
	marker := metav1.ObjectMeta{Name: admissionMarker + "-" + rand.String(10)}
	labels := map[string]string{"kubechurn.io/marker": marker.Name}
	policies, bindings := c.Typed.AdmissionregistrationV1().ValidatingAdmissionPolicies(), c.Typed.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings()
	_, err := policies.Create(ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: marker, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: labels},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}}},
		},
		Validations: []admissionv1.Validation{{Expression: "false"}},
	}}, metav1.CreateOptions{})
	if err == nil {
		_, err = bindings.Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: marker, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: marker.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Warn},
		}}, metav1.CreateOptions{})
	}
	if err != nil {
		return fmt.Errorf("check that admission policies are in effect: %w", err)
	}
	// The marker only warns, since the API server tells of just one denial, which may be that of another policy.
	dryRun := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: admissionMarker, Labels: labels}}
	if err := c.await(ctx, "admission policies to take effect", func(ctx context.Context) (bool, error) {
		answer := c.Typed.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("configmaps").
			Param("dryRun", metav1.DryRunAll).WarningHandler(rest.NoWarnings{}).Body(dryRun).Do(ctx)
		return slices.ContainsFunc(answer.Warnings(), func(w utilnet.WarningHeader) bool { return strings.Contains(w.Text, marker.Name) }), nil
	}); err != nil {
		return err
	}
	return cmp.Or(bindings.Delete(ctx, marker.Name, metav1.DeleteOptions{}), policies.Delete(ctx, marker.Name, metav1.DeleteOptions{}))
}
