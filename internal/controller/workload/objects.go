package workload

import (
	"crypto/sha256"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
)

const (
	podPort = 8888
	// maxStem leaves room in a 63-character name for the role and the hash.
	maxStem = 32
)

// Owner is an Environment or Function, in one of the roles in which it can own objects.
type Owner struct {
	metav1.Object
	Kind string
	Role string
}

// ChildName names the owner's Deployment and Service. It is the same on every try, so a
// repeated create cannot make a duplicate, and differs for a later owner of the same name.
func (o Owner) ChildName() string {
	stem := strings.ReplaceAll(o.GetName(), ".", "-")
	hash := sha256.Sum256([]byte(o.GetUID()))
	return fmt.Sprintf("%s-%.*s-%x", o.Role, maxStem, stem, hash[:5])
}

// Labels returns the labels of the owner's objects.
func (o Owner) Labels() map[string]string {
	return map[string]string{RoleLabel: o.Role, OwnerLabel: string(o.GetUID())}
}

// Marks returns the metadata that ties an object to the owner.
func (o Owner) Marks() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Labels:      o.Labels(),
		Annotations: map[string]string{OwnerAnnotation: o.GetName()},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1.GroupVersion().String(),
			Kind:       o.Kind,
			Name:       o.GetName(),
			UID:        o.GetUID(),
			Controller: new(true),
		}},
	}
}

// Owns reports whether an object has the owner's labels.
func (o Owner) Owns(object metav1.Object) bool {
	labels := object.GetLabels()
	return labels[RoleLabel] == o.Role && labels[OwnerLabel] == string(o.GetUID())
}

func (o Owner) childMeta() metav1.ObjectMeta {
	meta := o.Marks()
	meta.Name, meta.Namespace = o.ChildName(), o.GetNamespace()
	return meta
}

func (o Owner) deployment(want Want) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: o.childMeta(),
		Spec: appsv1.DeploymentSpec{
			Replicas: &want.Replicas,
			Selector: &metav1.LabelSelector{MatchLabels: o.Labels()},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: o.Labels()},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name:  "main",
					Image: want.Image,
					Ports: []corev1.ContainerPort{{ContainerPort: podPort}},
				}}},
			},
		},
	}
}

// service is headless: the router goes straight to pods, so a cluster IP would only use one up.
func (o Owner) service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: o.childMeta(),
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone,
			Selector:  o.Labels(),
			Ports:     []corev1.ServicePort{{Port: podPort}},
		},
	}
}
