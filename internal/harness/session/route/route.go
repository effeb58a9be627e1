// Package route stands in for a cluster's network. It resolves the names of Services, and connects a caller to what
// stands behind a Service or a Pod's address: a process of the subject, a helper, or the fake Pods' HTTP handler.
package route

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
)

var errNothingThere = errors.New("nothing that is ready answers there")

// Router reads Services and Pods on every call, since the subject may have just made them.
type Router struct {
	client    kubernetes.Interface
	processes func() []*launch.Process
	fakePods  *fakePods
}

// New returns a router, which must be closed. podHandler answers for the Pods that no helper stands for.
func New(client kubernetes.Interface, processes func() []*launch.Process, podHandler http.Handler) *Router {
	return &Router{client: client, processes: processes, fakePods: serveFakePods(podHandler)}
}

// Close ends the connections to fake Pods.
func (r *Router) Close() { r.fakePods.close() }

// Dial connects to a port of a Service's name, a ClusterIP or a Pod's address.
func (r *Router) Dial(ctx context.Context, host string, port int) (net.Conn, error) {
	if name, isService := webhook.ServiceAt(host); isService {
		service, err := r.client.CoreV1().Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return r.dialService(ctx, service, port)
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return nil, errNothingThere
	}
	if !cluster.Services.Contains(address) {
		return r.dialPodAt(ctx, address, port)
	}
	// Kubernetes 1.30 has no field selector for the ClusterIP.
	services, err := r.client.CoreV1().Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i, service := range services.Items {
		if service.Spec.ClusterIP == host {
			return r.dialService(ctx, &services.Items[i], port)
		}
	}
	return nil, errNothingThere
}

func (r *Router) dialService(ctx context.Context, service *corev1.Service, port int) (net.Conn, error) {
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port })
	if at < 0 {
		return nil, fmt.Errorf("the Service %s has no port %d", service.Name, port)
	}
	target := service.Spec.Ports[at].TargetPort
	selected := slices.DeleteFunc(slices.Clone(r.processes()), func(p *launch.Process) bool {
		return !webhook.Selects(service.Namespace, service.Spec.Selector, p.Spec.Workload)
	})
	for _, p := range selected {
		if conn := r.dialInService(ctx, p, p.Spec.Workload.Port(target), service.Spec.PublishNotReadyAddresses); conn != nil {
			return conn, nil
		}
	}
	if len(selected) > 0 {
		return nil, errNothingThere
	}
	pods, err := r.endpointsOf(ctx, service)
	if len(pods) == 0 {
		return nil, errors.Join(err, errNothingThere)
	}
	return r.dialFakePod(ctx, &pods[0], portOf(&pods[0], target))
}

// dialInService returns nil unless all containers of the process's Pod are ready, or that does not matter.
func (r *Router) dialInService(ctx context.Context, p *launch.Process, port int, evenIfUnready bool) net.Conn {
	var readyWhile []context.Context
	for _, other := range r.processes() {
		if evenIfUnready || !p.Container.SharesPodWith(other.Container) {
			continue
		}
		inService := other.InService(ctx)
		if inService == nil {
			return nil
		}
		readyWhile = append(readyWhile, inService)
	}
	conn, err := p.Dial(ctx, port)
	if err != nil {
		return nil
	}
	// Close the connection when the Pod stops being ready. The API server reuses connections, and would otherwise keep
	// calling it.
	for _, container := range readyWhile {
		context.AfterFunc(container, func() { _ = conn.Close() })
	}
	return conn
}

// endpointsOf returns the Pods to which the Service leads.
func (r *Router) endpointsOf(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
	if len(service.Spec.Selector) == 0 {
		return nil, nil
	}
	pods, err := r.client.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(service.Spec.Selector).String()})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
		return pod.Status.Phase != corev1.PodRunning || !service.Spec.PublishNotReadyAddresses && (!isReady || pod.DeletionTimestamp != nil)
	}), nil
}

func portOf(pod *corev1.Pod, port intstr.IntOrString) int {
	for _, c := range pod.Spec.Containers {
		for _, declared := range c.Ports {
			if port.Type == intstr.String && declared.Name == port.StrVal {
				return int(declared.ContainerPort)
			}
		}
	}
	return port.IntValue()
}

func (r *Router) dialPodAt(ctx context.Context, address netip.Addr, port int) (net.Conn, error) {
	for _, p := range r.processes() {
		if p.Container != nil && p.Container.Address() == address {
			if conn, err := p.Dial(ctx, port); err == nil {
				return conn, nil
			}
		}
	}
	pods, err := r.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running,status.podIP=" + address.String()})
	if err != nil || len(pods.Items) == 0 || metav1.HasAnnotation(pods.Items[0].ObjectMeta, fakes.RunElsewhere) || fakes.IsFailing(&pods.Items[0]) {
		return nil, errors.Join(err, errNothingThere)
	}
	return r.dialFakePod(ctx, &pods.Items[0], port)
}

func (r *Router) dialFakePod(ctx context.Context, pod *corev1.Pod, port int) (net.Conn, error) {
	for _, p := range r.processes() {
		if p.Spec.StandsFor != nil && labels.SelectorFromSet(p.Spec.StandsFor).Matches(labels.Set(pod.Labels)) {
			return p.Dial(ctx, port)
		}
	}
	return r.fakePods.dial(pod)
}
