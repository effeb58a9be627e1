// Package consumer stands for someone else's module. ci/install.sh builds it outside the checkout.
package consumer

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/scenarios"
)

const subjectFile = `
version: 1
name: greeter
tenant:
  join: {}
  probes:
    - name: greeting
      apply: []
      expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: greeting}}}
`

func greet(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	defer factory.Shutdown()
	_, err = factory.Core().V1().Namespaces().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		greeting := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "greeting"}}
		_, _ = client.CoreV1().ConfigMaps(object.(*corev1.Namespace).Name).Create(ctx, greeting, metav1.CreateOptions{})
	}})
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	<-ctx.Done()
	return nil
}

func TestGreeterServesANewNamespace(t *testing.T) {
	subject, err := harness.ParseSubject(subjectFile)
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := scenarios.Named("work-around-join")
	if err != nil {
		t.Fatal(err)
	}
	env, err := harness.Start(t.Context(), harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer env.Stop()
	result, err := env.Run(t.Context(), subject.InProcess(greet), scenario)
	if err != nil || result.Verdict != "pass" {
		t.Fatal(result, err)
	}
}
