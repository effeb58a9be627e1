package controller_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/controller"
)

func Example() {
	config := clusterWithOneTenant()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	configMaps := controller.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps")}
	greeter := controller.Subscriber{
		Name: "greeter",
		Add: func(_ context.Context, tenant *controller.Tenant) error {
			controller.Watch(tenant, configMaps, func(before, after *corev1.ConfigMap) {
				if before == nil {
					fmt.Println(tenant.Name(), "has", after.Name)
					stop() // A real controller would go on.
				}
			})
			return nil
		},
		Remove: func(tenant *controller.Tenant) { fmt.Println(tenant.Name(), "is released") },
	}

	manager, err := controller.New(config, controller.Options{Selector: "example.com/tenant=true"}, greeter)
	if err != nil {
		log.Fatal(err)
	}
	if err := manager.Start(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// team-a has greeting
	// team-a is released
}

func clusterWithOneTenant() *rest.Config {
	ctx, core := context.Background(), kubernetes.NewForConfigOrDie(controller.TestConfig).CoreV1()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team-a", Labels: map[string]string{"example.com/tenant": "true"}}}
	if _, err := core.Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		panic(err)
	}
	greeting := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "greeting"}}
	if _, err := core.ConfigMaps("team-a").Create(ctx, greeting, metav1.CreateOptions{}); err != nil {
		panic(err)
	}
	return controller.TestConfig
}
