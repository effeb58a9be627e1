package route

import (
	"context"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Resolve returns the addresses of SERVICE.NAMESPACE.svc.cluster.local. For a headless Service those are its Pods',
// and the name may start with the host name of one.
func (r *Router) Resolve(ctx context.Context, name string) (addresses []netip.Addr, err error) {
	inCluster, isService := strings.CutSuffix(name, ".svc.cluster.local")
	labels, host := strings.Split(inCluster, "."), ""
	if len(labels) == 3 {
		host, labels = labels[0], labels[1:]
	}
	if !isService || len(labels) != 2 {
		return nil, nil
	}
	service, err := r.client.CoreV1().Services(labels[1]).Get(ctx, labels[0], metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	add := func(text string) {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			addresses = append(addresses, address)
		}
	}
	if service.Spec.ClusterIP != corev1.ClusterIPNone && host == "" {
		add(service.Spec.ClusterIP)
		return addresses, nil
	}
	pods, err := r.endpointsOf(ctx, service)
	for _, pod := range pods {
		if host == "" || pod.Spec.Hostname == host && pod.Spec.Subdomain == service.Name {
			add(pod.Status.PodIP)
		}
	}
	return addresses, err
}
