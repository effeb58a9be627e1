package scenario

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Expect has exactly one of Served, Done, Kept, Truthful, Released, Object, Absent, HTTP and Fired set.
type Expect struct {
	Served   []string `file:"served,oneof=check,single" doc:"Fresh and earlier work in these namespaces is done. So is work that other tenants share. The inputs of earlier work whose names hold $(NAME) are then deleted, so that work does not pile up."`
	Done     []string `file:"done,oneof=check,single" doc:"The work that these namespaces have is done. Gives none. The results of withdrawn work with goneAfter: [delete] must be gone too."`
	Kept     []string `file:"kept,oneof=check,single" doc:"Their finished results stay, and writes about them end. Writes are judged only with a for of 2s or more. It takes no within."`
	Truthful []string `file:"truthful,oneof=check,single" doc:"No input of their work says in its status that it is ready while a result is missing. A heal looks for that too."`
	Released []string `file:"released,oneof=check,single" doc:"These namespaces are no longer watched or served."`
	Object   Object   `file:"object,oneof=check,unnamed" doc:"An object with at least these fields exists. Each element of a list must match some actual element. Without metadata.name, any object of the kind in the namespace may match."`
	Absent   Object   `file:"absent,oneof=check,unnamed" doc:"No object with these fields exists."`
	HTTP     *HTTP    `file:"http,oneof=check" doc:"A URL answers as described."`
	Fired    string   `file:"fired,oneof=check" doc:"The named fault has hit a request. If it has not within timeouts.released, the remaining steps are dropped."`

	That   string        `file:"that" doc:"With object or absent: a CEL expression that must also be true of object. Without metadata.name it may use objects instead: the list of all that have the fields."`
	Probes []string      `file:"probes,single" doc:"Narrows served, done, kept, truthful and released to these probes."`
	Within time.Duration `file:"within" doc:"A deadline in place of the subject's timeout."`
	For    time.Duration `file:"for" doc:"How long it must then keep holding."`
}

// HTTP expects an answer to a GET.
type HTTP struct {
	URL string `file:"url,required,short" doc:"Fetched with GET."`
	// Status is 200 unless the file says otherwise.
	Status int `file:"status,min=100,max=599,default=200" doc:"The expected status."`
	// Body, if set, must occur in the answer.
	Body string `file:"body" doc:"Text that must occur in the answer."`
	// GoneStatus is what the URL answers once a probe's result is gone; 404 unless the file says otherwise.
	GoneStatus int `file:"goneStatus,min=100,max=499,default=404" doc:"In a probe: the status once the result is gone. A 5xx or a refused connection never counts as gone."`
}

// expecter is the part of an Actor that waits.
type expecter interface {
	ExpectServed(ctx context.Context, e *Expect) error
	ExpectDone(ctx context.Context, e *Expect) error
	ExpectKept(ctx context.Context, e *Expect) error
	ExpectTruthful(ctx context.Context, e *Expect) error
	ExpectReleased(ctx context.Context, e *Expect) error
	// ExpectPresent is for an object or a URL.
	ExpectPresent(ctx context.Context, e *Expect) error
	ExpectAbsent(ctx context.Context, e *Expect) error
	ExpectFired(ctx context.Context, e *Expect) error
}

func (e *Expect) definition() definition {
	var d definition
	switch {
	case len(e.Served) > 0:
		d = onNamespaces("served", e.Served, mustBeMember, calls(Actor.ExpectServed, e))
	case len(e.Done) > 0:
		d = onNamespaces("done", e.Done, mustBeMember, calls(Actor.ExpectDone, e))
	case len(e.Kept) > 0:
		d = onNamespaces("kept", e.Kept, mustBeMember, calls(Actor.ExpectKept, e))
	case len(e.Truthful) > 0:
		d = onNamespaces("truthful", e.Truthful, mustBeMember, calls(Actor.ExpectTruthful, e))
	case len(e.Released) > 0:
		d = onNamespaces("released", e.Released, mustNotBeMember, calls(Actor.ExpectReleased, e))
	case e.Object != nil:
		d = definition{text: "object " + describeObjects(e.Object), action: calls(Actor.ExpectPresent, e), needs: Needs{Texts: []any{e.Object, e.That}}}
	case e.Absent != nil:
		d = definition{text: "absent " + describeObjects(e.Absent), action: calls(Actor.ExpectAbsent, e), needs: Needs{Texts: []any{e.Absent, e.That}}}
	case e.HTTP != nil:
		d = definition{text: "http " + e.HTTP.URL, action: calls(Actor.ExpectPresent, e), needs: Needs{Texts: []string{e.HTTP.URL, e.HTTP.Body}}}
	case e.Fired != "":
		d = definition{
			text: "fired " + e.Fired, action: calls(Actor.ExpectFired, e),
			simulate: func(r *simulation, c cycle) error { return r.checkArmed(c.text(e.Fired)) },
		}
	default:
		d.text = "nothing"
	}
	d.text, d.needs.Probes, d.check = "expect "+d.text, e.Probes, e.check
	return d
}

func (e *Expect) check(c *stepChecker) {
	c.refuseIf(len(e.Probes) > 0 && len(e.definition().namespaces) == 0, &e.Probes, "probes only narrows served or released, and done or kept")
	c.refuseIf(len(e.Kept) > 0 && e.Within > 0, &e.Within, "kept waits for nothing, so it has no within; for says how long it lasts")
	c.refuseIf(len(e.Truthful) > 0 && e.Within+e.For > 0, &e.Truthful, "truthful is about one moment, so it has no within and no for")
	for i := range e.Probes {
		c.fixedName(&e.Probes[i])
	}
	c.name(&e.Fired, checkFaultName)
	c.variables(&e.Object, e.Object)
	c.variables(&e.Absent, e.Absent)
	c.variables(&e.That, e.That)
	if e.Absent != nil {
		c.report(&e.That, CheckThat(e.That, e.Absent))
		c.refuseIf(that.IsOverList(vars.Sample(e.That)), &e.That, "absent asks about each object, so that must use object, and not objects")
	} else {
		c.report(&e.That, CheckThat(e.That, e.Object))
	}
	if h := e.HTTP; h != nil {
		c.variables(&h.URL, h.URL)
		c.variables(&h.Body, h.Body)
		c.report(&h.URL, CheckURL(h.URL))
		c.refuseIf(h.Status == 0, &h.Status, "http needs a status")
		c.refuseIf(h.GoneStatus != 0 && h.GoneStatus != http.StatusNotFound, &h.GoneStatus, "goneStatus belongs to a subject's probes; here, use status")
	}
}

// CheckThat refuses a CEL expression that is not valid, or does not fit the pattern that it goes with.
func CheckThat(text string, pattern Object) error {
	expression, err := that.Compile(vars.Sample(text))
	metadata, _ := pattern["metadata"].(Object)
	switch {
	case text == "":
	case pattern == nil:
		return errors.New("that needs an object to be about")
	case err == nil && expression.IsOverList && metadata["name"] != nil:
		return errors.New("the object has a name, so that must use object, and not objects")
	}
	return err
}

func mustBeMember(name string, state namespaceState) (namespaceState, error) {
	switch state {
	case neverCreated:
		return unchanged, errNeverCreated
	case member:
		return unchanged, nil
	}
	return unchanged, fmt.Errorf("%q cannot be served: it is not a member at this point; join it first", name)
}

func mustNotBeMember(name string, state namespaceState) (namespaceState, error) {
	switch state {
	case neverCreated:
		return unchanged, errNeverCreated
	case member:
		return unchanged, fmt.Errorf("%q cannot be released: it is still a member at this point; leave or delete it first", name)
	}
	return unchanged, nil
}
