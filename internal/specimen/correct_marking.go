package specimen

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const handledAnnotation = "example.com/handled"

// marking annotates each input as handled and then writes its echo. It never takes the mark for proof of the echo.
// Its patch names the version that it has seen, and so can meet a conflict.
func marking(c *controller) {
	sync := c.sync
	c.sync = func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
		if !marked(input) {
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:"true"}}}`, input.ResourceVersion, handledAnnotation)
			_, err := c.client.CoreV1().ConfigMaps(t.name).Patch(ctx, input.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			if err != nil {
				return ignoreNotFound(err)
			}
		}
		return sync(ctx, t, input)
	}
}

func marked(input *corev1.ConfigMap) bool {
	return metav1.HasAnnotation(input.ObjectMeta, handledAnnotation)
}
