package pod

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// HTTPSPort is where a Pod finds the API server when it dials kubernetes.default.svc.
const HTTPSPort = 443

// apiVariables returns the environment variables that a kubelet gives every container for the Service
// default/kubernetes.
func apiVariables(apiPort int) map[string]string {
	port := strconv.Itoa(apiPort)
	link := "tcp://" + loopback + ":" + port
	return map[string]string{
		"KUBERNETES_SERVICE_HOST": loopback, "KUBERNETES_SERVICE_PORT": port, "KUBERNETES_SERVICE_PORT_HTTPS": port,
		"KUBERNETES_PORT": link, "KUBERNETES_PORT_443_TCP": link,
		"KUBERNETES_PORT_443_TCP_PROTO": "tcp", "KUBERNETES_PORT_443_TCP_ADDR": loopback, "KUBERNETES_PORT_443_TCP_PORT": port,
	}
}

// ListensOnHTTPSPort reports whether the subject file or the manifests say that the process itself listens on port 443.
// A Pod has only its loopback, where the process and the API server cannot both have that port.
func ListensOnHTTPSPort(s *subject.Subject, p subject.Process) bool {
	w := workloadOf(p)
	ports := slices.Collect(maps.Values(p.Ports))
	for _, declared := range w.Container.Ports {
		ports = append(ports, int(declared.ContainerPort))
	}
	for _, probe := range []*corev1.Probe{w.Container.StartupProbe, w.Container.LivenessProbe, w.Container.ReadinessProbe} {
		if probe != nil && probe.HTTPGet != nil {
			ports = append(ports, w.Port(probe.HTTPGet.Port))
		} else if probe != nil && probe.TCPSocket != nil {
			ports = append(ports, w.Port(probe.TCPSocket.Port))
		}
	}
	for _, manifest := range s.Manifests {
		var service corev1.Service
		if manifest["kind"] != "Service" || runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, &service) != nil {
			continue
		}
		for _, port := range service.Spec.Ports {
			if port.TargetPort.StrVal == "" && webhook.Selects(cmp.Or(service.Namespace, corev1.NamespaceDefault), service.Spec.Selector, w) {
				ports = append(ports, int(cmp.Or(port.TargetPort.IntVal, port.Port)))
			}
		}
	}
	return slices.Contains(ports, HTTPSPort)
}
