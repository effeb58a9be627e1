package site

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Site is a text to be served, with a Theme from the same namespace.
type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Theme string `json:"theme"`
		Text  string `json:"text"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// Theme has no content. All that matters is whether it exists.
type Theme struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

type siteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Site `json:"items"`
}

type themeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Theme `json:"items"`
}

func newScheme() (*runtime.Scheme, error) {
	all, version := runtime.NewScheme(), schema.GroupVersion{Group: "specimen.example.com", Version: "v1"}
	all.AddKnownTypes(version, &Site{}, &Theme{})
	all.AddKnownTypeWithName(version.WithKind("SiteList"), &siteList{})
	all.AddKnownTypeWithName(version.WithKind("ThemeList"), &themeList{})
	metav1.AddToGroupVersion(all, version)
	return all, scheme.AddToScheme(all)
}

// DeepCopyObject implements runtime.Object.
func (s *Site) DeepCopyObject() runtime.Object {
	clone := *s
	clone.ObjectMeta, clone.Status.Conditions = *s.DeepCopy(), slices.Clone(s.Status.Conditions)
	return &clone
}

// DeepCopyObject implements runtime.Object.
func (t *Theme) DeepCopyObject() runtime.Object {
	return &Theme{TypeMeta: t.TypeMeta, ObjectMeta: *t.DeepCopy()}
}

func (l *siteList) DeepCopyObject() runtime.Object {
	clone := &siteList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, site := range l.Items {
		clone.Items = append(clone.Items, *site.DeepCopyObject().(*Site))
	}
	return clone
}

func (l *themeList) DeepCopyObject() runtime.Object {
	clone := &themeList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, theme := range l.Items {
		clone.Items = append(clone.Items, *theme.DeepCopyObject().(*Theme))
	}
	return clone
}
