package specimen

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// harmless does everything that looks like a defect and is none:
//   - it gains two goroutines and a descriptor, once, after the first request that it routes;
//   - it keeps two standing watches on each of a tenant's paths;
//   - it draws a 403, a 404 and a 409 at every join;
//   - it has one POST refused in each terminating namespace;
//   - it logs errors at start;
//   - it holds a cluster-wide watch that never closes;
//   - each leave starts a goroutine that takes two seconds to exit;
//   - a pool of workers grows by one at each join, up to four.
func harmless(c *controller) {
	for _, fit := range []part{oneTimeGain, twoWatches, routineRefusals, farewell, noisyStart, standingWatch, slowExit, lazyPool} {
		fit(c)
	}
}

func oneTimeGain(c *controller) {
	warmUp := sync.OnceFunc(func() {
		accessLog, err := c.scratchFile("access-")
		if err != nil {
			c.log.Error("cannot open the access log", "error", err)
			return
		}
		for range 2 {
			go func() {
				for pause(c.ctx, time.Minute) {
					_ = accessLog.Sync()
				}
			}()
		}
	})
	routed := c.routed
	c.routed = func(namespace, name string) bool {
		found := routed(namespace, name)
		if found {
			warmUp()
		}
		return found
	}
}

func twoWatches(c *controller) {
	open := c.open
	c.open = func(ctx context.Context, t *tenant) *view {
		first, second := open(ctx, t), open(ctx, t)
		return &view{
			inputs: first.inputs,
			echoes: first.echoes,
			filled: append(first.filled, second.filled...),
			release: func() {
				first.release()
				second.release()
			},
		}
	}
}

// routineRefusals asks three questions whose usual answer is an error. Its writes are dry runs.
func routineRefusals(c *controller) {
	core, dryRun := c.client.CoreV1(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	privileged := corev1.PodSpec{PriorityClassName: "echo-tenants", Containers: []corev1.Container{{Name: "echo", Image: "echo"}}}
	c.afterJoin(func(t *tenant) {
		c.group.Go(func() {
			named := metav1.ObjectMeta{Name: t.name}
			_, forbidden := core.Pods(t.name).Create(t.ctx, &corev1.Pod{ObjectMeta: named, Spec: privileged}, dryRun)
			_, notFound := core.ConfigMaps(t.name).Get(t.ctx, "echo-overrides", metav1.GetOptions{})
			_, conflict := core.Namespaces().Create(t.ctx, &corev1.Namespace{ObjectMeta: named}, dryRun)
			c.log.Info("tenant surveyed", "priority", forbidden, "overrides", notFound, "namespace", conflict)
		})
	})
}

func noisyStart(c *controller) {
	c.background = append(c.background, func() {
		_, err := c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(c.ctx, "echo-config", metav1.GetOptions{})
		if err != nil {
			c.log.Error("failed to load the configuration; using defaults", "error", err)
		}
	})
}

func standingWatch(c *controller) {
	factory := c.factory(metav1.NamespaceAll, "")
	factory.Core().V1().Services().Informer()
	c.background = append(c.background, func() { c.runFactory(factory) })
}

func slowExit(c *controller) {
	c.afterLeave(func(t *tenant) {
		c.group.Go(func() {
			pause(c.ctx, 2*time.Second)
			c.log.Info("tenant drained", "namespace", t.name)
		})
	})
}

func lazyPool(c *controller) {
	const bound = 4
	workers, jobs := 0, make(chan string)
	audit := func() {
		for {
			select {
			case namespace := <-jobs:
				c.log.Info("join audited", "namespace", namespace)
			case <-c.ctx.Done():
				return
			}
		}
	}
	c.afterJoin(func(t *tenant) {
		if workers < bound {
			workers++
			c.group.Go(audit)
		}
		select {
		case jobs <- t.name:
		case <-c.ctx.Done():
		}
	})
}
