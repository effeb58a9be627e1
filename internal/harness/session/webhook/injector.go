package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// The annotations that ask cert-manager for a caBundle. Each holds a namespace/name.
const (
	fromCertificate = certManager + "/inject-ca-from"
	fromSecret      = certManager + "/inject-ca-from-secret"
)

// secretPoll is how often the injector rereads a Secret that the subject itself may create or change.
const secretPoll = 500 * time.Millisecond

// injectable lists the resources that have a caBundle.
var injectable = []schema.GroupVersionResource{
	{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"},
	{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
}

// caSecretFor returns the Secret whose CA an object with these annotations asks for, if it asks for one.
func (p *Plan) caSecretFor(annotations map[string]string) (secret types.NamespacedName, asks bool) {
	parse := func(text string) (name types.NamespacedName, isWellFormed bool) {
		name.Namespace, name.Name, isWellFormed = strings.Cut(text, "/")
		return name, isWellFormed
	}
	if certificate, isGiven := parse(annotations[fromCertificate]); isGiven {
		secret, asks = p.secretOf[certificate]
		return secret, asks
	}
	return parse(annotations[fromSecret])
}

// injectCA puts the CA into each caBundle of the object that lacks it.
func injectCA(o object, ca []byte) (changed bool) {
	var holders []map[string]any
	if o.GetKind() == "APIService" {
		holders = append(holders, mapAt(o.Object, "spec"))
	}
	for _, hook := range hooksOf(o) {
		holders = append(holders, mapAt(hook, "clientConfig"))
	}
	for _, holder := range holders {
		encoded, _ := holder["caBundle"].(string)
		if bundle, _ := base64.StdEncoding.DecodeString(encoded); holder != nil && !bytes.Contains(bundle, ca) {
			holder["caBundle"], changed = base64.StdEncoding.EncodeToString(ca), true
		}
	}
	return changed
}

// injector watches the objects that ask for a CA, and fills in their caBundles.
type injector struct {
	plan    *Plan
	cluster *cluster.Cluster
	queue   workqueue.TypedRateLimitingInterface[injectionTarget]
}

type injectionTarget struct {
	resource schema.GroupVersionResource
	name     string
}

// InjectCAs fills in the caBundle of each object that asks for one, whenever it appears or changes, until stop is called.
func (p *Plan) InjectCAs(ctx context.Context, c *cluster.Cluster) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	in := &injector{plan: p, cluster: c, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[injectionTarget]())}
	var running sync.WaitGroup
	for _, resource := range injectable {
		running.Go(func() { in.follow(ctx, resource) })
	}
	running.Go(func() { in.work(ctx) })
	return func() {
		cancel()
		in.queue.ShutDown()
		running.Wait()
	}
}

// follow queues each object of the resource that asks for a CA. It needs no list, since a watch from version 0 begins
// with all existing objects.
func (in *injector) follow(ctx context.Context, resource schema.GroupVersionResource) {
	for ctx.Err() == nil {
		if changes, err := in.cluster.Metadata.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"}); err == nil {
			for change := range changes.ResultChan() {
				if o, isObject := change.Object.(*metav1.PartialObjectMetadata); isObject {
					if _, asks := in.plan.caSecretFor(o.Annotations); asks {
						in.queue.Add(injectionTarget{resource, o.Name})
					}
				}
			}
			changes.Stop()
		}
		_ = poll.Sleep(ctx, time.Second)
	}
}

func (in *injector) work(ctx context.Context) {
	for {
		target, isShutDown := in.queue.Get()
		if isShutDown {
			return
		}
		if err := in.inject(ctx, target); err != nil && !apierrors.IsNotFound(err) {
			in.queue.AddRateLimited(target)
		} else {
			in.queue.Forget(target)
		}
		in.queue.Done(target)
	}
}

func (in *injector) inject(ctx context.Context, target injectionTarget) error {
	client := in.cluster.Dynamic.Resource(target.resource)
	o, err := client.Get(ctx, target.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	name, asks := in.plan.caSecretFor(o.GetAnnotations())
	if !asks {
		return nil
	}
	if o.GetAnnotations()[fromCertificate] == "" {
		in.queue.AddAfter(target, secretPoll)
	}
	secret, err := in.cluster.Typed.CoreV1().Secrets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err == nil && injectCA(o, secret.Data["ca.crt"]) {
		_, err = client.Update(ctx, o, metav1.UpdateOptions{FieldManager: "cert-manager-cainjector"})
	}
	return err
}
