package scenario

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Step is one step of a scenario. It has exactly one field set, besides Line. The field's tag gives the step's syntax,
// and its case in definition gives its meaning.
type Step struct {
	Create      []string  `file:"create,oneof=key,single" doc:"Make namespaces without joining them."`
	Join        []string  `file:"join,oneof=key,single" doc:"Make namespaces tenants, creating them if needed."`
	Leave       []string  `file:"leave,oneof=key,single" doc:"End the membership of namespaces. Like delete, it waits for finalizers. In a gap, during a stop or beside a rival the scenario goes on, and the step is finished once the subject can act."`
	Delete      *Delete   `file:"delete,oneof=key" doc:"Delete namespaces and wait until they are gone."`
	Work        []string  `file:"work,oneof=key,single" doc:"Apply every probe's input without waiting."`
	Namesake    []string  `file:"namesake,oneof=key,single" doc:"As work, under one $(NAME) for every tenant and every time. Work that the tenant still has under that name, or shares, is not given again. If a finalizer holds the earlier input, or a result without goneAfter: [delete] is in the way, the probe gets a fresh name and the scenario cannot pass. A result whose owners are gone does not count."`
	Update      []string  `file:"update,oneof=key,single" doc:"Change their work once: a new $(VALUE), or one poke. Only work that was seen done is poked. The scenario is inconclusive if there is no work to change."`
	Change      *Change   `file:"change,oneof=key" doc:"Make one of a probe's changes to their work, without waiting."`
	Undo        []string  `file:"undo,oneof=key,single" doc:"Take back the latest change to their work, without waiting. The subject may refuse that."`
	Touch       []string  `file:"touch,oneof=key,single" doc:"Give the inputs of their work a new resourceVersion, and change nothing else."`
	Vary        *Vary     `file:"vary,oneof=key" doc:"Give a member an unusual input, for which no result is owed. It stays until the namespace goes."`
	Damage      *Damage   `file:"damage,oneof=key" doc:"Delete or edit the results that restoredAfter promises back."`
	Withdraw    []string  `file:"withdraw,oneof=key,single" doc:"Delete the inputs of their work without waiting. It needs an input whose name holds $(NAME) or is generated."`
	Assemble    *InTurn   `file:"assemble,oneof=key" doc:"Give fresh work one input at a time, letting the subject go idle after each, and wait until it is done."`
	Dismantle   *InTurn   `file:"dismantle,oneof=key" doc:"Delete the inputs of their work one at a time, and wait until each is gone. One that another input refers to may stay until that has gone."`
	Stranger    *Stranger `file:"stranger,oneof=key" doc:"Have another controller act on the results of their work, during steps."`
	Pods        *Pods     `file:"pods,oneof=key" doc:"Have their Pods fail or recover, and let the subject go idle."`
	Apply       []Object  `file:"apply,oneof=key,single" doc:"Apply objects. Each needs apiVersion, kind, metadata.name and, if it is namespaced, metadata.namespace."`
	Remove      []Object  `file:"remove,oneof=key,single" doc:"Delete objects."`
	Fault       *Fault    `file:"fault,oneof=key" doc:"Arm a fault."`
	Heal        string    `file:"heal,oneof=key" doc:"End the named fault."`
	Gap         *Gap      `file:"gap,oneof=key" doc:"Withhold events during steps, then force a relist."`
	Restart     string    `file:"restart,oneof=key" doc:"Kill and start the named process, or all. Like start, it waits until the subject is ready, unless a fault is active or another process is down."`
	Stop        *Stop     `file:"stop,oneof=key" doc:"End the named process, or all, until it is started."`
	Start       string    `file:"start,oneof=key" doc:"Start the named process, or all, after a stop."`
	Depose      *Depose   `file:"depose,oneof=key" doc:"Pass a leader's Lease to another, and run steps."`
	Rewind      *Rewind   `file:"rewind,oneof=key" doc:"Run steps, then restart onto the view from before their clean-up."`
	Rotate      *Rotate   `file:"rotate,oneof=key" doc:"Mount a new token in a Pod, and let the old one expire. The scenario is skipped if no such process runs in a Pod."`
	Rollout     *Rollout  `file:"rollout,oneof=key" doc:"Replace a process's Pods as its workload's strategy says, and run steps meanwhile."`
	Upgrade     *Upgrade  `file:"upgrade,oneof=key,empty" doc:"Apply the present manifests, and roll the processes out. A scenario with this step starts with the previous release."`
	InstallCRDs string    `file:"installCRDs,oneof=key,lower,enum=optional" doc:"Install the optional CRDs. A scenario with this step starts without them, and until then expects no object of their kinds."`
	Repeat      *Repeat   `file:"repeat,oneof=key" doc:"Run steps several times."`
	Parallel    [][]Step  `file:"parallel,oneof=key" doc:"Run lists of steps at once."`
	Expect      *Expect   `file:"expect,oneof=key" doc:"Wait until something holds."`
	// Call has no form in a file.
	Call *Call

	// Line is the step's line in Scenario.File, or 0.
	Line int `file:",line"`
}

// Delete deletes namespaces, keeps them Terminating during Steps and for Hold, and waits until they are gone.
type Delete struct {
	Namespaces []string      `file:"namespace,required,single,short" doc:"One namespace or a list."`
	Hold       time.Duration `file:"hold" doc:"How long they stay Terminating."`
	// PurgeAfter gives the subject time to act on content that is about to go.
	PurgeAfter time.Duration `file:"purgeAfter" doc:"How long their content is left alone first. A real cluster leaves it for 5 s."`
	Steps      []Step        `file:"steps" doc:"What happens elsewhere while they are Terminating."`
}

func (d *Delete) definition() definition {
	def := onNamespaces("delete", d.Namespaces, turnsInto(deleted), calls(Actor.Delete, d)).around(d.Steps)
	if d.Hold > 0 {
		def.text += fmt.Sprintf(" (hold %s)", yamlfile.FormatDuration(d.Hold))
	}
	def.check = func(c *stepChecker) {
		Walk(d.Steps, func(inner Step) {
			if c.err == nil && slices.ContainsFunc(inner.Namespaces(), func(name string) bool { return slices.Contains(d.Namespaces, name) }) {
				c.err = c.scenario.Errorf(inner, "a step within a delete cannot name a namespace that is being deleted")
			}
		})
	}
	return def
}

// Damage harms the results of the namespaces' work.
type Damage struct {
	Namespaces []string `file:"namespace,required,single,short" doc:"One namespace or a list."`
	By         Harm     `file:"by,lower,enum=delete|edit" doc:"Default: each that the probe promises, in turn."`
}

// Harm is a way of damaging a result.
type Harm string

// The harms.
const (
	Deletion Harm = "delete"
	Edit     Harm = "edit"
)

// Gap withholds matching watch events and lists during Steps, then forces a relist.
type Gap struct {
	Match Match  `file:"match,empty" doc:"Default: every watch and list."`
	Steps []Step `file:"steps,required" doc:"What the subject does not see happen."`
}

// Repeat runs Steps Times over, with $(CYCLE) counting from 1.
type Repeat struct {
	Times int    `file:"times,required,min=1" doc:"The number of cycles."`
	Steps []Step `file:"steps,required" doc:"One cycle. $(CYCLE) counts from 1."`
}

// Call runs a function of the test's own. An error from it is an expectation that did not hold.
type Call struct {
	Name string
	Func func(context.Context) error
}

// Actor carries steps out. It has a method for each, so a step that the runner lacks is a compile error.
type Actor interface {
	expecter
	Create(ctx context.Context, namespaces []string) error
	Join(ctx context.Context, namespaces []string) error
	Leave(ctx context.Context, namespaces []string) error
	Delete(ctx context.Context, d *Delete) error
	Work(ctx context.Context, namespaces []string) error
	Namesake(ctx context.Context, namespaces []string) error
	Update(ctx context.Context, namespaces []string) error
	Change(ctx context.Context, c *Change) error
	Undo(ctx context.Context, namespaces []string) error
	Touch(ctx context.Context, namespaces []string) error
	Vary(ctx context.Context, v *Vary) error
	Damage(ctx context.Context, d *Damage) error
	Withdraw(ctx context.Context, namespaces []string) error
	Assemble(ctx context.Context, t *InTurn) error
	Dismantle(ctx context.Context, t *InTurn) error
	Stranger(ctx context.Context, s *Stranger) error
	Pods(ctx context.Context, p *Pods) error
	Apply(ctx context.Context, objects []Object) error
	Remove(ctx context.Context, objects []Object) error
	Arm(ctx context.Context, f *Fault) error
	Heal(ctx context.Context, fault string) error
	Gap(ctx context.Context, g *Gap) error
	Restart(ctx context.Context, process string) error
	Stop(ctx context.Context, s *Stop) error
	Start(ctx context.Context, process string) error
	Depose(ctx context.Context, d *Depose) error
	Rewind(ctx context.Context, r *Rewind) error
	Rotate(ctx context.Context, r *Rotate) error
	Rollout(ctx context.Context, r *Rollout) error
	Upgrade(ctx context.Context, u *Upgrade) error
	InstallCRDs(ctx context.Context, which string) error
	Call(ctx context.Context, c *Call) error
	Repeat(ctx context.Context, r *Repeat) error
	Parallel(ctx context.Context, branches [][]Step) error
}

// definition describes a step for all code that handles steps in general. Its slices are the step's own and not copies,
// so that a pointer into one leads to its line in the file.
type definition struct {
	text   string
	action action

	// namespaces are those that the step acts on or asks about. move gives the new state of each, or an error.
	namespaces []string
	move       move
	// match selects the traffic at which it aims.
	match *Match
	inner [][]Step
	needs Needs

	// check validates the step's other fields, and simulate applies its effect on later steps.
	check    func(*stepChecker)
	simulate func(*simulation, cycle) error
}

// Needs are what a step asks of the subject file and the environment.
type Needs struct {
	Process string
	Probes  []string
	// Change is one of the first probe's.
	Change string
	// Inputs, if not 0, is the number of inputs that the first probe must have.
	Inputs int
	// Texts may hold $(ENV_X).
	Texts any
}

type action func(context.Context, Actor) error

func calls[T any](method func(Actor, context.Context, T) error, argument T) action {
	return func(ctx context.Context, a Actor) error { return method(a, ctx, argument) }
}

func (s *Step) definition() definition {
	switch {
	case len(s.Create) > 0:
		return onNamespaces("create", s.Create, creates, calls(Actor.Create, s.Create))
	case len(s.Join) > 0:
		return onNamespaces("join", s.Join, joins, calls(Actor.Join, s.Join))
	case len(s.Leave) > 0:
		return onNamespaces("leave", s.Leave, turnsInto(outsider), calls(Actor.Leave, s.Leave))
	case s.Delete != nil:
		return s.Delete.definition()
	case len(s.Work) > 0:
		return onNamespaces("work", s.Work, turnsInto(unchanged), calls(Actor.Work, s.Work))
	case len(s.Namesake) > 0:
		return onNamespaces("namesake", s.Namesake, turnsInto(unchanged), calls(Actor.Namesake, s.Namesake))
	case len(s.Update) > 0:
		return onNamespaces("update", s.Update, turnsInto(unchanged), calls(Actor.Update, s.Update))
	case s.Change != nil:
		return s.Change.definition()
	case len(s.Undo) > 0:
		return onNamespaces("undo", s.Undo, mustBeMember, calls(Actor.Undo, s.Undo))
	case len(s.Touch) > 0:
		return onNamespaces("touch", s.Touch, mustBeMember, calls(Actor.Touch, s.Touch))
	case s.Vary != nil:
		return s.Vary.definition()
	case s.Damage != nil:
		d := onNamespaces("damage", s.Damage.Namespaces, mustBeMember, calls(Actor.Damage, s.Damage))
		d.check = func(c *stepChecker) { c.lowerCase(string(s.Damage.By)) }
		return d
	case len(s.Withdraw) > 0:
		return onNamespaces("withdraw", s.Withdraw, turnsInto(unchanged), calls(Actor.Withdraw, s.Withdraw))
	case s.Assemble != nil:
		return s.Assemble.definition("assemble", calls(Actor.Assemble, s.Assemble))
	case s.Dismantle != nil:
		return s.Dismantle.definition("dismantle", calls(Actor.Dismantle, s.Dismantle))
	case s.Stranger != nil:
		return s.Stranger.definition()
	case s.Pods != nil:
		return s.Pods.definition()
	case len(s.Apply) > 0:
		return onObjects("apply", s.Apply, calls(Actor.Apply, s.Apply))
	case len(s.Remove) > 0:
		return onObjects("remove", s.Remove, calls(Actor.Remove, s.Remove))
	case s.Fault != nil:
		return definition{
			text: "fault " + s.Fault.Name + ": " + s.Fault.Describe(), action: calls(Actor.Arm, s.Fault),
			match: &s.Fault.Match, needs: Needs{Process: s.Fault.Match.Process},
			check:    func(c *stepChecker) { c.fault(s.Fault) },
			simulate: func(r *simulation, c cycle) error { return r.arm(c.text(s.Fault.Name), s.Fault) },
		}
	case s.Heal != "":
		return definition{
			text: "heal " + s.Heal, action: calls(Actor.Heal, s.Heal),
			check:    func(c *stepChecker) { c.name(&s.Heal, checkFaultName) },
			simulate: func(r *simulation, c cycle) error { return r.heal(c.text(s.Heal)) },
		}
	case s.Gap != nil:
		return definition{
			text: "gap of " + count(len(s.Gap.Steps), "step", "steps"), action: calls(Actor.Gap, s.Gap),
			match: &s.Gap.Match, needs: Needs{Process: s.Gap.Match.Process}, inner: [][]Step{s.Gap.Steps},
			check:    func(c *stepChecker) { c.match(&s.Gap.Match) },
			simulate: func(r *simulation, c cycle) error { return r.steps(s.Gap.Steps, c) },
		}
	case s.Restart != "":
		return onProcess("restart", &s.Restart, calls(Actor.Restart, s.Restart))
	case s.Stop != nil:
		return s.Stop.definition()
	case s.Start != "":
		d := onProcess("start", &s.Start, calls(Actor.Start, s.Start))
		d.simulate = func(r *simulation, _ cycle) error { return r.checkStopped(s.Start) }
		return d
	case s.Depose != nil:
		return s.Depose.definition()
	case s.Rewind != nil:
		return s.Rewind.definition()
	case s.Rotate != nil:
		return onProcess("rotate", &s.Rotate.Process, calls(Actor.Rotate, s.Rotate))
	case s.Rollout != nil:
		return s.Rollout.definition()
	case s.Upgrade != nil:
		return s.Upgrade.definition()
	case s.InstallCRDs != "":
		return installCRDs(&s.InstallCRDs)
	case s.Repeat != nil:
		return definition{
			text: "repeat " + count(s.Repeat.Times, "time", "times"), action: calls(Actor.Repeat, s.Repeat), inner: [][]Step{s.Repeat.Steps},
			simulate: func(r *simulation, _ cycle) error { return r.repeat(s.Repeat) },
		}
	case len(s.Parallel) > 0:
		return definition{
			text: "parallel, " + count(len(s.Parallel), "branch", "branches"), action: calls(Actor.Parallel, s.Parallel), inner: s.Parallel,
			simulate: func(r *simulation, c cycle) error { return r.parallel(s.Parallel, c) },
		}
	case s.Call != nil:
		return definition{text: "call " + s.Call.Name, action: calls(Actor.Call, s.Call)}
	case s.Expect != nil:
		return s.Expect.definition()
	}
	return definition{text: "empty step"}
}

func onNamespaces(key string, namespaces []string, m move, a action) definition {
	return definition{text: key + " " + abridge(namespaces), action: a, namespaces: namespaces, move: m}
}

// around adds inner steps to the definition, which run once and in order.
func (d definition) around(steps []Step) definition {
	d.inner, d.simulate = [][]Step{steps}, func(r *simulation, c cycle) error { return r.steps(steps, c) }
	return d
}

func onObjects(key string, objects []Object, a action) definition {
	return definition{text: key + " " + describeObjects(objects...), action: a, needs: Needs{Texts: objects}, check: func(c *stepChecker) {
		for i := range objects {
			c.variables(&objects[i], objects[i])
		}
	}}
}

// String describes the step in a few words, such as "expect served team-a".
func (s Step) String() string { return s.definition().text }

// Do has the actor carry out a valid step.
func (s Step) Do(ctx context.Context, a Actor) error { return s.definition().action(ctx, a) }

// Namespaces returns those that the step itself acts on or asks about.
func (s Step) Namespaces() []string { return s.definition().namespaces }

// Aim returns the traffic at which the step aims, or nil.
func (s Step) Aim() *Match { return s.definition().match }

// Needs returns what the step itself asks of the subject file and the environment.
func (s Step) Needs() Needs { return s.definition().needs }
