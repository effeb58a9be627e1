package harness_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/harness"
)

// echo makes a Secret for each ConfigMap, and never tries a failed write again.
func echo(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	informer := informers.NewSharedInformerFactory(client, 0).Core().V1().ConfigMaps().Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		input := object.(*corev1.ConfigMap)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: input.Name}}
		_, _ = client.CoreV1().Secrets(input.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	}}); err != nil {
		return err
	}
	informer.RunWithContext(ctx)
	return nil
}

const echoSubject = `
version: 1
name: echo
tenant:
  join: {}
  probes:
    - name: echo
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}}]
      expect:
        object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}
`

const oneFailedWrite = `
version: 1
steps:
  - join: team-a
  - expect: {served: team-a}
  - fault: {name: hiccup, match: {namespace: team-a, verbs: [create]}, status: 500, times: 1}
  - work: team-a
  - expect: {fired: hiccup}
  - expect: {served: team-a, within: 1s}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx := context.Background()
	env := must(harness.Start(ctx, harness.Options{}))
	defer func() { _ = env.Stop() }()

	subject := must(harness.ParseSubject(echoSubject)).InProcess(echo)
	scenario := must(harness.ParseScenario("one-failed-write.yaml", oneFailedWrite))
	result := must(env.Run(ctx, subject, scenario))

	fmt.Println(result.Verdict)
	for _, violation := range result.Violations {
		fmt.Println(violation.Check, "in", violation.Namespace)
	}
	// Output:
	// fail
	// not-served in team-a
}

func ExampleParseScenario() {
	scenario := must(harness.ParseScenario("leave.yaml", `
version: 1
steps:
  - join: team-a
  - leave: team-a
  - expect: {released: team-a}
`))
	fmt.Println(scenario.Name())
	// Output: leave
}

func ExampleNewScenario() {
	isServed := harness.Step{"expect": harness.Step{"served": "team-a"}}
	scenario := must(harness.NewScenario("backend-restarts",
		harness.Step{"join": "team-a"},
		isServed,
		harness.Do("restart the backend", func(context.Context) error { return nil }),
		isServed))
	fmt.Println(scenario.Name())
	// Output: backend-restarts
}
