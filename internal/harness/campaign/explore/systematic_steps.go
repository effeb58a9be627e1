package explore

import "github.com/kubechurn/kubechurn/internal/harness/spec/scenario"

// faultAndRecover arms a fault on a kind of request, causes that request, and expects the subject to recover.
func (d *draft) faultAndRecover(req seenRequest, f *scenario.Fault, namespace string) {
	d.prepare(req.Stage, namespace)
	d.arm(f)
	d.causeRequest(req, namespace)
	switch req.Stage {
	case atLeave, atDelete:
		d.expect(scenario.Expect{Fired: f.Name})
		d.expectReleased(namespace)
		d.join(namespace)
		return
	case atUpdate, atDamage:
		d.expectDone(namespace)
	default:
		d.expectServed(namespace)
	}
	d.expect(scenario.Expect{Fired: f.Name})
}

// holdAcrossLeave has the tenant leave while the request is in flight, and return.
func (d *draft) holdAcrossLeave(req seenRequest, f *scenario.Fault, namespace string) {
	d.prepare(req.Stage, namespace)
	d.arm(f)
	d.causeRequest(req, namespace)
	switch req.Stage {
	case atWithdraw:
		d.expectServed(namespace)
	case atStart, atJoin, atWork, atReturn:
		d.work(namespace)
	}
	d.expect(scenario.Expect{Fired: f.Name})
	d.leave(namespace)
	d.expectReleased(namespace)
	d.join(namespace)
}

// changeUnderWatchFault makes the target's stage happen while a watch is faulted, or during a gap.
func (d *draft) changeUnderWatchFault(t target, f *scenario.Fault, namespace string) {
	d.joinAndServe(namespace)
	changed := namespace
	if t.Stage == atJoin {
		changed += "-new"
	}
	change := func() {
		if t.Stage == atWithdraw {
			d.withdraw(changed)
			return
		}
		if d.causeRequest(t.seenRequest, changed); t.Stage == atJoin || t.Stage == atWork {
			d.work(changed)
		}
	}
	if t.effect.Family == gap().Family {
		d.add(scenario.Step{Gap: &scenario.Gap{Match: f.Match, Steps: d.nested(change)}})
	} else {
		d.arm(f)
		d.expect(scenario.Expect{Fired: f.Name})
		if t.effect.Unnoticed > 0 {
			// A client may take long to notice this fault, and only the timeout of `served` allows for that.
			d.expectServed(namespace)
		}
		change()
	}
	if d.states[changed] == member {
		d.expectDone(changed)
	}
}

func (d *draft) prepare(s stage, namespace string) {
	switch s {
	case atJoin:
		d.release(namespace)
	case atWithdraw, atUpdate, atDamage, atLeave, atDelete:
		d.joinAndServe(namespace)
	case atReturn:
		d.joinAndServe(namespace)
		d.release(namespace)
	}
}

func (d *draft) causeRequest(req seenRequest, namespace string) {
	switch req.Stage {
	case atUpdate:
		d.update(namespace)
	case atDamage:
		d.damage(namespace)
	case atLeave:
		d.leave(namespace)
	case atDelete:
		d.delete(namespace)
	case atStart:
		d.add(scenario.Step{Restart: req.Process})
		d.join(namespace)
	default:
		d.join(namespace)
	}
}
