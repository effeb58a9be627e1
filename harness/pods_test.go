package harness_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubechurn/kubechurn/harness"
)

// askPod returns the answer of the only Pod in team-a.
func askPod(ctx context.Context, g Gomega) string {
	pods := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "PodList"}}
	g.Expect(env.Client().List(ctx, pods, client.InNamespace("team-a"))).To(Succeed())
	g.Expect(pods.Items).To(HaveLen(1))
	var pod corev1.Pod
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(pods.Items[0].Object, &pod)).To(Succeed())
	url := fmt.Sprintf("http://127.0.0.1:%d/", pod.Spec.Containers[0].Ports[0].ContainerPort)
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	g.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func TestAPodHandlerAnswersForTheFakePods(t *testing.T) {
	g := NewWithT(t)
	subject := specimenFile(t).InProcess(correct).WithPodHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "hello from "+r.Header.Get("Kubechurn-Image"))
	}))
	metadata, labels := harness.Step{"namespace": "team-a", "name": "site"}, harness.Step{"app": "site"}
	deployment := harness.Step{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": harness.Step{
		"selector": harness.Step{"matchLabels": labels},
		"template": harness.Step{
			"metadata": harness.Step{"labels": labels},
			"spec":     harness.Step{"containers": []harness.Step{{"name": "main", "image": "web"}}},
		},
	}}
	ready := harness.Step{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "status": harness.Step{"readyReplicas": 1}}
	var answer string
	scenario := must(harness.NewScenario("call",
		harness.Step{"join": "team-a"}, harness.Step{"apply": deployment}, harness.Step{"expect": harness.Step{"object": ready}},
		harness.Do("call the Pod", func(ctx context.Context) error {
			answer = askPod(ctx, g)
			return nil
		})))
	g.Expect(env.Run(t.Context(), subject, scenario)).To(harness.Pass())
	g.Expect(answer).To(Equal("hello from web"))
}
