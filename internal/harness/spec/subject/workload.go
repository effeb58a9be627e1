package subject

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Workload is a Deployment or StatefulSet among the manifests.
type Workload struct {
	Kind, Namespace, Name string
	Template              corev1.PodTemplateSpec
	// Container is the one for which a process stands.
	Container corev1.Container
	// Object is the manifest. ServiceName and Claims are a StatefulSet's, whose Template has a volume for each claim.
	Object      scenario.Object
	ServiceName string
	Claims      []string
}

// ID is what a subject file calls it.
func (w *Workload) ID() string { return path.Join(w.Namespace, w.Name) }

// Workloads returns those among the objects, each with the container that kubectl would pick.
func Workloads(objects []scenario.Object) (found []*Workload, err error) {
	for _, object := range objects {
		o := unstructured.Unstructured{Object: object}
		if o.GetAPIVersion() != "apps/v1" || o.GetKind() != "Deployment" && o.GetKind() != "StatefulSet" {
			continue
		}
		w := &Workload{Kind: o.GetKind(), Namespace: cmp.Or(o.GetNamespace(), corev1.NamespaceDefault), Name: o.GetName(), Object: object}
		// A StatefulSet has all of a Deployment that matters here.
		var parsed appsv1.StatefulSet
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, &parsed); err != nil {
			return nil, fmt.Errorf("%s %s is malformed: %w", w.Kind, w.ID(), err)
		}
		if w.Template = parsed.Spec.Template; len(w.Template.Spec.Containers) == 0 {
			return nil, fmt.Errorf("%s %s has no container", w.Kind, w.ID())
		}
		w.ServiceName = parsed.Spec.ServiceName
		for _, claim := range parsed.Spec.VolumeClaimTemplates {
			w.Claims = append(w.Claims, claim.Name)
			w.Template.Spec.Volumes = append(w.Template.Spec.Volumes, corev1.Volume{
				Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}},
			})
		}
		if w.choose(w.Template.Annotations["kubectl.kubernetes.io/default-container"]) != nil {
			w.Container = w.Template.Spec.Containers[0]
		}
		found = append(found, w)
	}
	return found, nil
}

func (w *Workload) choose(container string) error {
	var names []string
	for _, c := range slices.Concat(w.Template.Spec.Containers, w.Template.Spec.InitContainers) {
		if names = append(names, c.Name); c.Name == container {
			w.Container = c
			return nil
		}
	}
	return fmt.Errorf("%s %s has no container %s%s", w.Kind, w.ID(), yamlfile.Quote(container), yamlfile.Suggest(container, names))
}

// Port resolves a number, or the name of one of the container's ports. It returns 0 for an unknown name.
func (w *Workload) Port(port intstr.IntOrString) int {
	if port.Type == intstr.Int {
		return port.IntValue()
	}
	for _, p := range w.Container.Ports {
		if p.Name == port.StrVal {
			return int(p.ContainerPort)
		}
	}
	return 0
}

// findWorkload takes a name without its namespace if only one workload has it.
func findWorkload(manifests []scenario.Object, id string) (*Workload, error) {
	all, err := Workloads(manifests)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, errors.New("the manifests hold no Deployment or StatefulSet")
	}
	var ids []string
	for _, w := range all {
		ids = append(ids, w.ID())
	}
	switch matches := slices.DeleteFunc(all, func(w *Workload) bool { return w.ID() != id && w.Name != id }); len(matches) {
	case 0:
		return nil, fmt.Errorf("the manifests hold no workload %s%s", yamlfile.Quote(id), yamlfile.Suggest(id, ids))
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("the manifests hold more than one workload %s", yamlfile.Quote(id))
}

// attachWorkload fills in what the process takes from its workload.
func (p *Process) attachWorkload(manifests []scenario.Object) (wrongKey *string, err error) {
	if p.WorkloadID == "" {
		return nil, nil
	}
	if p.Workload, err = findWorkload(manifests, p.WorkloadID); err != nil {
		return &p.WorkloadID, err
	}
	if p.Container != "" {
		if err := p.Workload.choose(p.Container); err != nil {
			return &p.Container, err
		}
	}
	spec := p.Workload.Template.Spec
	p.Pod, p.Helper = true, p.Helper || p.IsInitContainer()
	p.ServiceAccount = cmp.Or(p.ServiceAccount, path.Join(p.Workload.Namespace, cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")))
	return nil, nil
}

// IsInitContainer reports whether the process stands for a container that runs to its end before the others start.
func (p Process) IsInitContainer() bool {
	return p.Workload != nil && p.Workload.Container.RestartPolicy == nil &&
		slices.ContainsFunc(p.Workload.Template.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == p.Container })
}

// completeInitContainers has each init container run in every Pod of its workload.
func completeInitContainers(processes []Process, source yamlfile.Source) error {
	for i := range processes {
		p, hasPod := &processes[i], false
		if !p.IsInitContainer() {
			continue
		}
		for _, other := range processes {
			if other.SharesWorkloadWith(*p) && !other.IsInitContainer() {
				p.Replicas, hasPod = max(p.Replicas, other.Replicas), true
			}
		}
		if !hasPod {
			return source.Errorf(&p.Container, "%s is an init container, but no process runs the container that it prepares", yamlfile.Quote(p.Container))
		}
	}
	return nil
}

// HasWorkload reports whether some process runs a workload. If none does, no webhook is installed.
func (s *Subject) HasWorkload() bool {
	return slices.ContainsFunc(s.Processes, func(p Process) bool { return p.Workload != nil })
}
