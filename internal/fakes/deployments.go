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
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// deploymentController stands in for all that lies between a Deployment and its running Pods. It counts replicas from
// its own records rather than from a cache, so it never makes a Pod too many.
type deploymentController struct {
	run         *runner
	client      kubernetes.Interface
	terminating func(namespace string) bool
	podHandler  http.Handler
	addresses   *addresses
	failures    *failures
	deployments cache.Store
	queue       queue[cache.ObjectName]
	// superseded maps a Deployment's name to the version whose status has just been written, until the cache has the next.
	superseded sync.Map

	mu       sync.Mutex
	running  map[cache.ObjectName]*replica // until the Pod is gone
	replicas map[types.UID][]*replica      // by Deployment, oldest first, while they count towards it
}

// replica is a Pod that the deploymentController has made.
type replica struct {
	name       cache.ObjectName
	deployment *appsv1.Deployment // as it was then
	address    string
	closePort  func()
	seen       *corev1.Pod // by the informer; guarded by the controller's mutex
	isFailing  atomic.Bool // as it was last seen
	ready      bool        // used only while syncing its Deployment
}

// startDeploymentController returns a controller that must be told of each change to a Pod.
func startDeploymentController(run *runner, client kubernetes.Interface, terminating func(string) bool, podHandler http.Handler, addresses *addresses, failures *failures) *deploymentController {
	c := &deploymentController{
		run: run, client: client, terminating: terminating, podHandler: podHandler, addresses: addresses, failures: failures, queue: newQueue[cache.ObjectName](run),
		running: map[cache.ObjectName]*replica{}, replicas: map[types.UID][]*replica{},
	}
	var deployments cache.Controller
	c.deployments, deployments = newInformer(client.AppsV1().Deployments(""), &appsv1.Deployment{}, func(before, after *appsv1.Deployment) {
		c.superseded.Delete(cache.MetaObjectToName(cmp.Or(after, before)))
		if after != nil && !isRunElsewhere(after) {
			c.queue.Add(cache.MetaObjectToName(after))
		}
	})
	run.inform(deployments)
	work(run, c.queue, c.sync)
	return c
}

func (c *deploymentController) observePod(before, after *corev1.Pod) {
	c.mu.Lock()
	r := c.running[cache.MetaObjectToName(cmp.Or(after, before))]
	if r != nil {
		r.seen = after
	}
	c.mu.Unlock()
	if r == nil {
		return
	}
	if r.isFailing.Store(IsFailing(after)); after == nil || after.DeletionTimestamp != nil || after.Status.Phase == corev1.PodFailed {
		c.terminate(r)
	}
	c.queue.Add(cache.MetaObjectToName(r.deployment))
}

func (c *deploymentController) sync(ctx context.Context, name cache.ObjectName) error {
	item, _, _ := c.deployments.GetByKey(name.String())
	d, _ := item.(*appsv1.Deployment)
	if d == nil || d.DeletionTimestamp != nil || c.terminating(d.Namespace) {
		return nil // its Pods are left to the garbage collector
	}
	current, outdated, err := c.sortOut(ctx, d)
	if err != nil {
		return err
	}
	wanted := int(*d.Spec.Replicas)
	if len(current) > wanted {
		current, outdated = current[:wanted], append(outdated, current[wanted:]...)
	}
	// The new Pods are Ready before the old ones go, as in a rolling update.
	for len(current) < wanted {
		r, err := c.create(ctx, d)
		if err != nil {
			return errors.Join(err, c.writeStatus(ctx, d))
		}
		current = append(current, r)
		if err := c.markReady(ctx, r); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(current, func(r *replica) bool { return !r.ready }) {
		outdated = slices.DeleteFunc(outdated, func(r *replica) bool { return r.ready && !r.upToDate(d) })
	}
	for _, r := range outdated {
		if err := c.delete(ctx, r); err != nil {
			return err
		}
	}
	return c.writeStatus(ctx, d)
}

// sortOut divides the Deployment's Pods by whether they have its present template, and releases those that have left it.
func (c *deploymentController) sortOut(ctx context.Context, d *appsv1.Deployment) (current, outdated []*replica, err error) {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, nil, err
	}
	for _, r := range c.replicasOf(d) {
		if err := c.markReady(ctx, r); err != nil {
			return nil, nil, err
		}
		c.mu.Lock()
		pod := r.seen
		c.mu.Unlock()
		switch {
		case pod != nil && !selector.Matches(labels.Set(pod.Labels)):
			if err := c.release(ctx, r, pod); err != nil {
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

func (c *deploymentController) replicasOf(d *appsv1.Deployment) []*replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.replicas[d.UID])
}

func (c *deploymentController) create(ctx context.Context, d *appsv1.Deployment) (*replica, error) {
	pod := podFor(d)
	r := &replica{name: cache.MetaObjectToName(pod), deployment: d, address: loopback, closePort: func() {}}
	if c.addresses.inCluster.Load() {
		r.address = c.addresses.next()
	} else {
		server, err := startPodServer(c.run, pod, r.unlessFailing(c.podHandler))
		if err != nil {
			return nil, err
		}
		setPort(pod, server.port)
		r.closePort = server.close
	}
	// Recorded first, because the Pod's events can overtake the reply.
	c.mu.Lock()
	c.running[r.name] = r
	c.replicas[d.UID] = append(c.replicas[d.UID], r)
	c.mu.Unlock()
	if _, err := c.client.CoreV1().Pods(d.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		c.terminate(r)
		return nil, err
	}
	return r, nil
}

// unlessFailing drops the connection while the Pod's container does not run.
func (r *replica) unlessFailing(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.isFailing.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, request)
	})
}

func (c *deploymentController) markReady(ctx context.Context, r *replica) error {
	if r.ready || c.failures.in(r.name.Namespace).NeverStarts {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"status": RunningStatus(&r.deployment.Spec.Template.Spec, r.address)})
	if err != nil {
		return err
	}
	_, err = c.client.CoreV1().Pods(r.name.Namespace).Patch(ctx, r.name.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	r.ready = err == nil
	return ignoreNotFound(err)
}

func (c *deploymentController) delete(ctx context.Context, r *replica) error {
	err := c.client.CoreV1().Pods(r.name.Namespace).Delete(ctx, r.name.Name, *metav1.NewDeleteOptions(0))
	if ignoreNotFound(err) != nil {
		return err
	}
	c.terminate(r)
	return nil
}

// release does what a ReplicaSet does with a relabelled Pod: it runs on, no longer owned or counted.
func (c *deploymentController) release(ctx context.Context, r *replica, pod *corev1.Pod) error {
	if metav1.IsControlledBy(pod, r.deployment) {
		patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"$patch":"delete","uid":%q}]}}`, r.deployment.UID)
		_, err := c.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
		if ignoreNotFound(err) != nil {
			return err
		}
	}
	c.discount(r)
	return nil
}

func (c *deploymentController) discount(r *replica) {
	c.mu.Lock()
	defer c.mu.Unlock()
	uid := r.deployment.UID
	if c.replicas[uid] = slices.DeleteFunc(c.replicas[uid], func(other *replica) bool { return other == r }); len(c.replicas[uid]) == 0 {
		delete(c.replicas, uid)
	}
}

func (c *deploymentController) terminate(r *replica) {
	r.closePort()
	c.discount(r)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, r.name)
}

func (c *deploymentController) writeStatus(ctx context.Context, d *appsv1.Deployment) error {
	status := deploymentStatus(d, c.replicasOf(d))
	if equality.Semantic.DeepEqual(&status, &d.Status) {
		return nil
	}
	name := cache.MetaObjectToName(d)
	if version, _ := c.superseded.Swap(name, d.ResourceVersion); version == d.ResourceVersion {
		return nil // it would only conflict, and the last write's event brings the Deployment back
	}
	d = d.DeepCopy()
	d.Status = status
	_, err := c.client.AppsV1().Deployments(d.Namespace).UpdateStatus(ctx, d, metav1.UpdateOptions{})
	if err != nil {
		c.superseded.Delete(name)
	}
	return ignoreNotFound(err)
}
