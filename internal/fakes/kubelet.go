package fakes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// kubelet stands in for all that lies between a Deployment and its running Pods. It counts replicas from its own
// records rather than from a cache, so it never makes a Pod too many.
type kubelet struct {
	run         *runner
	client      kubernetes.Interface
	terminating func(namespace string) bool
	podHandler  http.Handler
	deployments cache.Store
	queue       queue[cache.ObjectName]
	// superseded maps a Deployment's name to the version whose status has just been written, until the cache has the next.
	superseded sync.Map

	mu       sync.Mutex
	running  map[cache.ObjectName]*replica // until the Pod is gone
	replicas map[types.UID][]*replica      // by Deployment, oldest first, while they count towards it
}

// replica is a Pod that the kubelet has made.
type replica struct {
	name       cache.ObjectName
	deployment *appsv1.Deployment // as it was then
	server     *podServer
	seen       *corev1.Pod // by the informer; guarded by the kubelet's mutex
	ready      bool        // used only while syncing its Deployment
}

func startKubelet(run *runner, client kubernetes.Interface, terminating func(string) bool, podHandler http.Handler) {
	k := &kubelet{
		run: run, client: client, terminating: terminating, podHandler: podHandler, queue: newQueue[cache.ObjectName](run),
		running: map[cache.ObjectName]*replica{}, replicas: map[types.UID][]*replica{},
	}
	var deployments cache.Controller
	k.deployments, deployments = newInformer(client.AppsV1().Deployments(""), &appsv1.Deployment{}, func(before, after *appsv1.Deployment) {
		k.superseded.Delete(cache.MetaObjectToName(cmp.Or(after, before)))
		if after != nil {
			k.queue.Add(cache.MetaObjectToName(after))
		}
	})
	_, pods := newInformer(client.CoreV1().Pods(""), &corev1.Pod{}, k.observePod)
	run.inform(deployments)
	run.inform(pods)
	work(run, k.queue, k.sync)
}

func (k *kubelet) observePod(before, after *corev1.Pod) {
	k.mu.Lock()
	r := k.running[cache.MetaObjectToName(cmp.Or(after, before))]
	if r != nil {
		r.seen = after
	}
	k.mu.Unlock()
	if r == nil {
		return
	}
	if after == nil || after.DeletionTimestamp != nil {
		k.terminate(r)
	}
	k.queue.Add(cache.MetaObjectToName(r.deployment))
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	item, _, _ := k.deployments.GetByKey(name.String())
	d, _ := item.(*appsv1.Deployment)
	if d == nil || d.DeletionTimestamp != nil || k.terminating(d.Namespace) {
		return nil // its Pods are left to the garbage collector
	}
	current, outdated, err := k.sortOut(ctx, d)
	if err != nil {
		return err
	}
	wanted := int(*d.Spec.Replicas)
	if len(current) > wanted {
		current, outdated = current[:wanted], append(outdated, current[wanted:]...)
	}
	// The new Pods are Ready before the old ones go, as in a rolling update.
	for len(current) < wanted {
		r, err := k.create(ctx, d)
		if err != nil {
			return errors.Join(err, k.writeStatus(ctx, d))
		}
		current = append(current, r)
		if err := k.markReady(ctx, r); err != nil {
			return err
		}
	}
	for _, r := range outdated {
		if err := k.delete(ctx, r); err != nil {
			return err
		}
	}
	return k.writeStatus(ctx, d)
}

// sortOut divides the Deployment's Pods by whether they have its present template, and releases those that have left it.
func (k *kubelet) sortOut(ctx context.Context, d *appsv1.Deployment) (current, outdated []*replica, err error) {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range k.replicasOf(d) {
		if err := k.markReady(ctx, r); err != nil {
			return nil, nil, err
		}
		k.mu.Lock()
		pod := r.seen
		k.mu.Unlock()
		switch {
		case pod != nil && !selector.Matches(labels.Set(pod.Labels)):
			if err := k.release(ctx, r, pod); err != nil {
				return nil, nil, err
			}
		case r.upToDate(d):
			current = append(current, r)
		default:
			outdated = append(outdated, r)
		}
	}
	return current, outdated, nil
}

func (r *replica) upToDate(d *appsv1.Deployment) bool {
	return r.deployment.Generation == d.Generation || equality.Semantic.DeepEqual(&r.deployment.Spec.Template, &d.Spec.Template)
}

func (k *kubelet) replicasOf(d *appsv1.Deployment) []*replica {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.replicas[d.UID])
}

func (k *kubelet) create(ctx context.Context, d *appsv1.Deployment) (*replica, error) {
	pod := podFor(d)
	server, err := startPodServer(k.run, pod, k.podHandler)
	if err != nil {
		return nil, err
	}
	setPort(pod, server.port)
	r := &replica{name: cache.MetaObjectToName(pod), deployment: d, server: server}
	// Recorded first, because the Pod's events can overtake the reply.
	k.mu.Lock()
	k.running[r.name] = r
	k.replicas[d.UID] = append(k.replicas[d.UID], r)
	k.mu.Unlock()
	if _, err := k.client.CoreV1().Pods(d.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		k.terminate(r)
		return nil, err
	}
	return r, nil
}

func (k *kubelet) markReady(ctx context.Context, r *replica) error {
	if r.ready {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"status": runningStatus(&r.deployment.Spec.Template.Spec)})
	if err != nil {
		return err
	}
	_, err = k.client.CoreV1().Pods(r.name.Namespace).Patch(ctx, r.name.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	r.ready = err == nil
	return ignoreNotFound(err)
}

func (k *kubelet) delete(ctx context.Context, r *replica) error {
	err := k.client.CoreV1().Pods(r.name.Namespace).Delete(ctx, r.name.Name, *metav1.NewDeleteOptions(0))
	if ignoreNotFound(err) != nil {
		return err
	}
	k.terminate(r)
	return nil
}

// release does what a ReplicaSet does with a relabelled Pod: it runs on, no longer owned or counted.
func (k *kubelet) release(ctx context.Context, r *replica, pod *corev1.Pod) error {
	if metav1.IsControlledBy(pod, r.deployment) {
		patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"$patch":"delete","uid":%q}]}}`, r.deployment.UID)
		_, err := k.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	k.discount(r)
	return nil
}

func (k *kubelet) discount(r *replica) {
	k.mu.Lock()
	defer k.mu.Unlock()
	uid := r.deployment.UID
	if k.replicas[uid] = slices.DeleteFunc(k.replicas[uid], func(other *replica) bool { return other == r }); len(k.replicas[uid]) == 0 {
		delete(k.replicas, uid)
	}
}

func (k *kubelet) terminate(r *replica) {
	r.server.close()
	k.discount(r)
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.running, r.name)
}

func (k *kubelet) writeStatus(ctx context.Context, d *appsv1.Deployment) error {
	status := deploymentStatus(d, k.replicasOf(d))
	if equality.Semantic.DeepEqual(&status, &d.Status) {
		return nil
	}
	name := cache.MetaObjectToName(d)
	if version, _ := k.superseded.Swap(name, d.ResourceVersion); version == d.ResourceVersion {
		return nil // it would only conflict, and the last write's event brings the Deployment back
	}
	d = d.DeepCopy()
	d.Status = status
	_, err := k.client.AppsV1().Deployments(d.Namespace).UpdateStatus(ctx, d, metav1.UpdateOptions{})
	if err != nil {
		k.superseded.Delete(name)
	}
	return ignoreNotFound(err)
}
