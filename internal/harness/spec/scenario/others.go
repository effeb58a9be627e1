package scenario

import (
	"fmt"
	"slices"
)

// InTurn gives or withdraws the inputs of a probe one at a time.
type InTurn struct {
	Namespaces []string `file:"namespace,required,single,short" doc:"One namespace or a list."`
	Probe      string   `file:"probe" doc:"Default: every probe."`
	Order      []int    `file:"order" doc:"With probe: its inputs by their place in apply, from 1. Without it, assemble gives one piece of work for each order, and dismantle takes each piece apart in the order in which it was given."`
}

// Stranger is another controller, which acts in the namespaces for as long as Steps run.
type Stranger struct {
	Namespaces []string     `file:"namespace,required,single" doc:"One namespace or a list. Each needs finished work."`
	Does       StrangersAct `file:"does,required,lower,enum=imitate|edit|precede|occupy" doc:"imitate makes a copy of each result under another name, with the same labels and with the stranger as its controller. edit adds a label, an annotation, a key and a finalizer to each result, and a finalizer to each input; it puts the label and the annotation back if they go, and takes its finalizer off a deleted object after a moment. precede gives fresh work whose results' names are taken by objects without an owner. occupy does the same with objects that the stranger controls."`
	Steps      []Step       `file:"steps" doc:"What happens meanwhile. Afterwards the stranger takes back all that it did."`
}

// StrangersAct is what a stranger does.
type StrangersAct string

// What a stranger can do.
const (
	Imitate StrangersAct = "imitate"
	Amend   StrangersAct = "edit"
	Precede StrangersAct = "precede"
	Occupy  StrangersAct = "occupy"
)

// TakesNames reports whether the stranger is in the way of fresh work.
func (a StrangersAct) TakesNames() bool { return a == Precede || a == Occupy }

// Pods changes how the Pods in the namespaces fare, until a later step changes that again.
type Pods struct {
	Namespaces []string  `file:"namespace,required,single" doc:"One namespace or a list."`
	Become     PodHealth `file:"become,required,lower,enum=crashing|pending|evicted|healthy" doc:"crashing: every container exits with 1, so a Pod goes into CrashLoopBackOff or, if it is not restarted, fails, and so does its Job. pending: new Pods wait for their image. evicted: the running Pods are evicted, once, and those that replace them fare as before. healthy: Pods start and recover."`
}

// PodHealth is how Pods fare.
type PodHealth string

// How Pods can fare.
const (
	Crashing PodHealth = "crashing"
	Pending  PodHealth = "pending"
	Evicted  PodHealth = "evicted"
	Healthy  PodHealth = "healthy"
)

// Lasts reports whether Pods go on failing until a later step.
func (h PodHealth) Lasts() bool { return h == Crashing || h == Pending }

func (t *InTurn) definition(key string, a action) definition {
	def := onNamespaces(key, t.Namespaces, mustBeMember, a)
	def.needs = needsProbe(t.Probe)
	def.needs.Inputs = len(t.Order)
	def.check = func(c *stepChecker) {
		c.fixedName(&t.Probe)
		c.refuseIf(t.Order != nil && t.Probe == "", &t.Order, "an order needs the probe whose inputs it counts")
		for i, place := range slices.Sorted(slices.Values(t.Order)) {
			c.refuseIf(place != i+1, &t.Order, fmt.Sprintf("the order must have each number from 1 to %d once", len(t.Order)))
		}
	}
	return def
}

func (s *Stranger) definition() definition {
	def := onNamespaces("stranger", s.Namespaces, mustBeMember, calls(Actor.Stranger, s)).around(s.Steps)
	def.text += " (" + string(s.Does) + ")"
	def.check = func(c *stepChecker) {
		c.lowerCase(string(s.Does))
		Walk(s.Steps, func(inner Step) {
			if c.err == nil && inner.Stranger != nil {
				c.err = c.scenario.Errorf(inner, "a stranger cannot act within the steps of another")
			}
		})
	}
	return def
}

func (p *Pods) definition() definition {
	def := onNamespaces("pods", p.Namespaces, turnsInto(unchanged), calls(Actor.Pods, p))
	def.text += " (" + string(p.Become) + ")"
	def.check = func(c *stepChecker) { c.lowerCase(string(p.Become)) }
	return def
}

// Probes names the one whose inputs are meant, or none if all are.
func (t *InTurn) Probes() []string { return needsProbe(t.Probe).Probes }

// Places returns the order with the inputs counted from 0.
func (t *InTurn) Places() (places []int) {
	for _, number := range t.Order {
		places = append(places, number-1)
	}
	return places
}
