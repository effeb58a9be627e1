package probe

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Sight is the outcome of one look at a result. It may be neither done nor gone, as when a URL answers with an error.
type Sight struct {
	Done, Gone bool
	// Terminating means that the result has been deleted, and that a finalizer keeps it or a part of it is left.
	// It is neither done nor gone.
	Terminating bool
	Saw         string
	// Field is the field in which an existing result differs from the expected one. Generated names and values in it
	// are replaced by their variables.
	Field string

	// IsMistaken is as in objects.Miss.
	IsMistaken bool

	// Object is the result, if that is an object and it was found. listing is set if it is a list of objects.
	Object  *unstructured.Unstructured
	listing *objects.Listing
}

// Target is an object or a URL to look at.
type Target interface {
	// Want and WantGone say what the result looks like when it is there, and when it is gone.
	Want() string
	WantGone() string
	// Address returns the resource and the name of an object, or only the path of a URL.
	Address() (resource, name string)
	// Look returns an error only for trouble with the environment.
	Look(ctx context.Context) (Sight, error)
}

// Pattern is Place for an object that is looked for, with the expression that must be true of it.
func (p *Prober) Pattern(object scenario.Object, expression, namespace string, lookup Lookup) (objects.Placed, error) {
	placed, placeErr := p.Place(object, namespace, lookup)
	expression, err := vars.Expand(expression, lookup)
	if err == nil {
		placed.That, err = that.Compile(expression)
	}
	return placed, cmp.Or(placeErr, err)
}

// Target expands the variables in an expectation, which is either an object or an HTTP answer.
func (p *Prober) Target(e subject.Expectation, namespace string, lookup Lookup) (Target, error) {
	answer := e.HTTP
	if answer == nil {
		placed, err := p.Pattern(e.Object, e.That, namespace, lookup)
		return p.ObjectTarget(placed), err
	}
	address, urlErr := vars.Expand(answer.URL, lookup)
	body, bodyErr := vars.Expand(answer.Body, lookup)
	return httpTarget{p.HTTP, func() (string, error) { return vars.Expand(answer.URL, lookup) }, scenario.HTTP{
		URL: address, Body: body, Status: cmp.Or(answer.Status, http.StatusOK), GoneStatus: cmp.Or(answer.GoneStatus, http.StatusNotFound),
	}}, cmp.Or(urlErr, bodyErr)
}

// ObjectTarget looks for an object that has the pattern's fields.
func (p *Prober) ObjectTarget(pattern objects.Placed) Target { return objectTarget{p.Objects, pattern} }

type objectTarget struct {
	client *objects.Client
	want   objects.Placed
}

func (t objectTarget) Want() string     { return t.want.String() }
func (t objectTarget) WantGone() string { return "no " + t.want.String() }

func (t objectTarget) Address() (resource, name string) {
	return t.want.Resource.GroupResource().String(), t.want.Name
}

func (t objectTarget) isList() bool { return t.want.That != nil && t.want.That.IsOverList }

// holdsForNone is true of an expression such as size(objects) < 2.
func (t objectTarget) holdsForNone() (holds bool) {
	if t.isList() {
		holds, _ = t.want.That.Holds([]any{})
	}
	return holds
}

func (t objectTarget) readsStatus() bool {
	return t.want.Content["status"] != nil || t.want.That != nil && strings.Contains(t.want.That.Text, "status")
}

// inAnyState returns the target without its status and its expression, which finds the object whatever has become of it.
func (t objectTarget) inAnyState() objectTarget {
	t.want.Content, t.want.That = maps.Clone(t.want.Content), nil
	delete(t.want.Content, "status")
	return t
}

// selector spares the API server from sending objects that cannot be the result. It leaves out a label that holds
// $(VALUE), so that a result with an old value is still seen and described.
func (t objectTarget) selector() labels.Set {
	wanted, _, _ := unstructured.NestedStringMap(t.want.Content, "metadata", "labels")
	maps.DeleteFunc(wanted, func(_, value string) bool { return strings.Contains(Generalise(value), "$(VALUE)") })
	if _, err := labels.ValidatedSelectorFromSet(wanted); err != nil {
		return nil
	}
	return wanted
}

func (t objectTarget) Look(ctx context.Context) (Sight, error) {
	if t.isList() {
		found, err := t.client.FindAll(ctx, t.want, t.selector())
		return Sight{Done: found.Holds, Saw: found.Saw, listing: &found}, err
	}
	found, miss, err := t.client.Find(ctx, t.want, t.selector())
	if err != nil {
		return Sight{}, fmt.Errorf("looking for %s: %w", t.want, err)
	}
	return Sight{Done: found != nil, Gone: found == nil, Saw: miss.Saw, Field: Generalise(miss.Field), IsMistaken: miss.IsMistaken, Object: found}, nil
}

type httpTarget struct {
	client *endpoint.Client
	// url is resolved for each look, since the port changes with the leader.
	url  func() (string, error)
	want scenario.HTTP
}

func (t httpTarget) Want() string     { return t.answering(t.want.Status) }
func (t httpTarget) WantGone() string { return t.answering(t.want.GoneStatus) }

func (t httpTarget) Address() (resource, name string) {
	parsed, err := url.Parse(t.want.URL)
	if err != nil {
		return "", ""
	}
	return "", parsed.Path
}

func (t httpTarget) answering(status int) string {
	return fmt.Sprintf("status %d from %s", status, endpoint.Printable(t.want.URL))
}

func (t httpTarget) Look(ctx context.Context) (Sight, error) {
	address, err := t.url()
	if err != nil {
		return Sight{}, err
	}
	status, body, err := t.client.Get(ctx, subject.Endpoint{URL: address})
	if err != nil {
		return Sight{Saw: err.Error()}, nil
	}
	sight := Sight{Done: status == t.want.Status, Gone: status == t.want.GoneStatus, Saw: fmt.Sprintf("status %d", status)}
	if sight.Done && !bytes.Contains(body, []byte(t.want.Body)) {
		sight.Done, sight.Field, sight.Saw = false, "body", sight.Saw+" without the expected text in the body"
	}
	sight.Gone = sight.Gone && !sight.Done
	return sight, nil
}

type funcTarget struct {
	isDone          func(ctx context.Context, namespace, name string) (bool, error)
	namespace, name string
}

func (t funcTarget) Want() string     { return fmt.Sprintf("%s done in %s", t.name, t.namespace) }
func (t funcTarget) WantGone() string { return fmt.Sprintf("%s not done in %s", t.name, t.namespace) }

func (t funcTarget) Address() (resource, name string) { return "", t.name }

func (t funcTarget) Look(ctx context.Context) (Sight, error) {
	done, err := t.isDone(ctx, t.namespace, t.name)
	if err != nil {
		return Sight{Saw: err.Error()}, nil
	}
	return Sight{Done: done, Gone: !done, Saw: fmt.Sprint("its function return ", done)}, nil
}
