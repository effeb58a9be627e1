package model

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// causes remembers what may explain the loss of a result: changes that the harness made, and the subject's own writes.
type causes struct {
	// These are in order of time. inputs holds the changes of work and of memberships.
	inputs, applies, conflicts, podFailures []change
	// sentAt has the subject's writes that are not answered yet, and writes its creates and deletes that got through.
	sentAt map[int64]time.Duration
	writes map[collection][]write
}

// change is a write of the harness's. Its namespace is empty if it may concern every tenant.
type change struct {
	at        time.Duration
	namespace string
}

type collection struct{ resource, namespace string }

type write struct {
	*history.Request
	sentAt time.Duration
	// created names the object that it made, if any.
	created string
}

func newCauses() causes {
	return causes{sentAt: map[int64]time.Duration{}, writes: map[collection][]write{}}
}

// apply comes before the state takes in the event, since that forgets a request when it is answered.
func (c *causes) apply(s *State, e history.Event) {
	switch {
	case e.Applied != nil:
		c.applies = append(c.applies, change{s.Now, e.Applied.Namespace})
	case e.Pods != nil:
		c.podFailures = append(c.podFailures, change{s.Now, e.Pods.Namespace})
	case e.Fault != nil && e.Fault.Phase == history.Hit && s.Fault(e.Fault.Name).Meddles:
		if r := s.Request(e.Fault.Request); r != nil {
			c.conflicts = append(c.conflicts, change{s.Now, r.Namespace})
		}
	case e.Request != nil && e.Request.IsWork() && !s.isHelper(e.Request.Process):
		c.sentAt[e.Request.ID] = s.Now
	case e.Abandoned != nil:
		delete(c.sentAt, e.Abandoned.Request)
	case e.Response != nil:
		sentAt, isWrite := c.sentAt[e.Response.Request]
		delete(c.sentAt, e.Response.Request)
		if r := s.Request(e.Response.Request); isWrite && r != nil && e.Response.WasCarriedOut() && (r.IsDelete() || e.Response.Created != "") {
			key := collection{r.GroupResource(), r.Namespace}
			c.writes[key] = append(c.writes[key], write{r, sentAt, e.Response.Created})
		}
	}
}

func (c *causes) workChanged(at time.Duration, w *work, what history.WorkChange) {
	if what == history.ResultInherited || what == history.EditSettled {
		return
	}
	namespace := ""
	if w.InTenant {
		namespace = w.Namespace
	}
	c.inputs = append(c.inputs, change{at, namespace})
}

func (c *causes) membershipChanged(at time.Duration) { c.inputs = append(c.inputs, change{at: at}) }

// writesSinceMade returns the creates and deletes beside an object that came after the create which made it.
func (c *causes) writesSinceMade(resource string, object history.Object, seenAt time.Duration) []write {
	writes, from := c.writes[collection{resource, object.Namespace}], 0
	for i, w := range writes {
		if w.created == object.Name && w.sentAt < seenAt {
			from = i + 1
		}
	}
	return writes[from:]
}
