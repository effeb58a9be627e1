package specimen

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// optionalRead looks up a priority for each new tenant, and does without when it may not. The restricted subject
// file's ServiceAccount may not.
func optionalRead(c *controller) {
	c.onJoinReadPriority(func(t *tenant, result chan<- int32) {
		priority, _ := c.readPriority(t)
		result <- priority
	})
}

func (c *controller) onJoinReadPriority(lookUp func(t *tenant, result chan<- int32)) {
	c.afterJoin(func(t *tenant) {
		result := make(chan int32, 1)
		c.group.Go(func() { lookUp(t, result) })
		go c.announcePriority(t, result)
	})
}

// readPriority asks for a cluster-scoped object, which no fault on a namespace can refuse.
func (c *controller) readPriority(t *tenant) (int32, error) {
	class, err := c.client.SchedulingV1().PriorityClasses().Get(t.ctx, "echo-tenants", metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	return class.Value, nil
}

func (c *controller) announcePriority(t *tenant, result <-chan int32) {
	select {
	case priority := <-result:
		c.log.Info("tenant priority", "namespace", t.name, "priority", priority)
	case <-c.ctx.Done():
	}
}
