package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

var errMissing = errors.New("does not exist: add it to the manifests")

// data reads a Secret or a ConfigMap. Unless it is optional, it must exist and have the given keys.
func (c *Container) data(ctx context.Context, s source, optional *bool, keys ...string) (data map[string][]byte, err error) {
	core, namespace, kind := c.options.Typed.CoreV1(), c.options.Pod.Namespace, "ConfigMap"
	switch {
	case s.resource == "secrets":
		var secret *corev1.Secret
		secret, err = core.Secrets(namespace).Get(ctx, s.name, metav1.GetOptions{})
		kind, data = "Secret", secret.Data
	case s.name == cluster.RootCAName:
		data = map[string][]byte{"ca.crt": c.options.CA}
	default:
		var configMap *corev1.ConfigMap
		configMap, err = core.ConfigMaps(namespace).Get(ctx, s.name, metav1.GetOptions{})
		data = map[string][]byte{}
		maps.Copy(data, configMap.BinaryData)
		for key, text := range configMap.Data {
			data[key] = []byte(text)
		}
	}
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return nil, err
	case optional != nil && *optional:
		return data, nil
	case err != nil:
		return nil, fmt.Errorf("%s %s/%s %w", kind, namespace, s.name, errMissing)
	}
	for _, key := range keys {
		if _, has := data[key]; !has {
			return nil, fmt.Errorf("the key %s of %s %s/%s %w", key, kind, namespace, s.name, errMissing)
		}
	}
	return data, nil
}

var subscript = regexp.MustCompile(`^(.*)\['(.*)'\]$`)

// field returns a Downward API field. Any path that is not listed here asks for the Node's address, since the API server has
// refused unknown ones.
func field(pod *corev1.Pod, path string) string {
	tables := map[string]map[string]string{"metadata.labels": pod.Labels, "metadata.annotations": pod.Annotations}
	if match := subscript.FindStringSubmatch(path); match != nil {
		return tables[match[1]][match[2]]
	}
	if table, isTable := tables[path]; isTable {
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(table)) {
			lines = append(lines, fmt.Sprintf("%s=%q", key, table[key]))
		}
		return strings.Join(lines, "\n")
	}
	return cmp.Or(map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "metadata.uid": string(pod.UID),
		"spec.nodeName": pod.Spec.NodeName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.podIP": pod.Status.PodIP, "status.podIPs": pod.Status.PodIP,
	}[path], loopback)
}

// node holds the capacity of an imaginary node, which the Downward API reports for a limit that is not set.
var node = corev1.ResourceList{
	corev1.ResourceCPU: *resource.NewQuantity(int64(runtime.NumCPU()), resource.DecimalSI), corev1.ResourceMemory: resource.MustParse("16Gi"),
	corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
}

func (c *Container) resourceField(selector *corev1.ResourceFieldSelector) string {
	resources := c.spec.Resources
	for _, other := range c.options.Pod.Spec.Containers {
		if other.Name == selector.ContainerName {
			resources = other.Resources
		}
	}
	side, name, _ := strings.Cut(selector.Resource, ".")
	amount := resources.Requests[corev1.ResourceName(name)]
	if side == "limits" {
		if amount = resources.Limits[corev1.ResourceName(name)]; amount.IsZero() {
			amount = node[corev1.ResourceName(name)]
		}
	}
	divisor := cmp.Or(selector.Divisor.MilliValue(), 1000)
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10)
}
