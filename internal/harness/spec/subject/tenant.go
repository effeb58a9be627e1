package subject

import (
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Tenant says how a namespace joins and leaves, and what work it can be given.
type Tenant struct {
	As    *Identity     `file:"as" doc:"As whom the harness makes namespaces, joins them, gives work and takes steps. Default: the user kubechurn-admin in the group system:masters."`
	Setup []SetupAction `file:"setup,single" doc:"Actions to take in order once the subject is ready, before the first tenant. Each is tried until timeouts.ready has passed."`
	Join  Join          `file:"join,required,empty,blanks,single" doc:"How a namespace joins: one action, or a list to take in order. With {}, all are tenants."`
	// Leave is always filled in: where the file has none, it undoes Join.
	Leave  Leave `file:"leave,single" doc:"How it leaves: one action, or a list. Default: undo join, in reverse order. That removes the labels and the patched fields, takes out what was appended, and deletes the objects. A leave replaces all of it."`
	Probes []Probe
}

// Identity is a user. Whatever its groups, it has an administrator's rights.
type Identity struct {
	User   string   `file:"user,required,short" doc:"The name that webhooks and policies see. It is bound to cluster-admin."`
	Groups []string `file:"groups,single" doc:"Its groups, besides system:authenticated."`
}

// Writes are made in the order of the fields.
type Writes struct {
	Apply  []scenario.Object `file:"apply,single" doc:"Objects to apply."`
	Patch  []scenario.Object `file:"patch,single" json:",omitempty" doc:"Merge patches, each with the apiVersion, kind and name of an object that exists."`
	Append []scenario.Object `file:"append,single" json:",omitempty" doc:"Like patch, but the items of each list are added to those that are there."`
}

// SetupAction prepares what all tenants need.
type SetupAction struct {
	Writes
	Expect *Condition `file:"expect" doc:"What to wait for, after the writes."`
}

// Condition is an object to wait for.
type Condition struct {
	Object scenario.Object `file:"object,required,unnamed" doc:"An object with at least these fields exists."`
	That   string          `file:"that" doc:"A CEL expression that must be true of object or, without metadata.name, of objects."`
}

// Join makes a namespace a tenant.
type Join []JoinAction

// JoinAction sets the labels, then makes the writes.
type JoinAction struct {
	Labels map[string]string `file:"labels,blanks" doc:"Set on the namespace."`
	Writes
}

// Everyone reports whether every namespace is a tenant just by existing.
func (j Join) Everyone() bool {
	return !slices.ContainsFunc(j, func(a JoinAction) bool { return len(a.Labels)+len(a.Apply)+len(a.Patch)+len(a.Append) > 0 })
}

// Leave ends a membership.
type Leave []LeaveAction

// LeaveAction is taken in the order of its fields. All but its labels are also taken when a member's namespace is deleted.
type LeaveAction struct {
	Labels []string          `file:"labels,single" doc:"Keys to remove from the namespace."`
	Remove []scenario.Object `file:"remove,single" json:",omitempty" doc:"Undoes an append: the items of each list are taken out."`
	Patch  []scenario.Object `file:"patch,single" json:",omitempty" doc:"Merge patches, in which null removes a field."`
	Delete []scenario.Object `file:"delete,single" doc:"Objects to delete, last of all. The harness waits until they are gone. Those outside the namespace are also deleted when a member's namespace is."`
}

// Deletes returns the objects that a leave deletes.
func (l Leave) Deletes() (objects []scenario.Object) {
	for _, action := range l {
		objects = append(objects, action.Delete...)
	}
	return objects
}

func (j Join) undo() (leave Leave) {
	for _, action := range slices.Backward(j) {
		undone := LeaveAction{Labels: slices.Sorted(maps.Keys(action.Labels)), Remove: action.Append, Delete: slices.Clone(action.Apply)}
		slices.Reverse(undone.Delete)
		for _, patch := range action.Patch {
			undone.Patch = append(undone.Patch, undoPatch(patch))
		}
		leave = append(leave, undone)
	}
	return leave
}

// undoPatch returns a patch that removes each field which the given one sets.
func undoPatch(patch scenario.Object) scenario.Object {
	undone := nulled(patch)
	undone["apiVersion"], undone["kind"] = patch["apiVersion"], patch["kind"]
	for key, value := range patch["metadata"].(scenario.Object) {
		if key == "name" || key == "namespace" {
			undone["metadata"].(scenario.Object)[key] = value
		}
	}
	return undone
}

func nulled(fields scenario.Object) scenario.Object {
	result := scenario.Object{}
	for key, value := range fields {
		result[key] = nil
		if inner, _ := value.(scenario.Object); len(inner) > 0 {
			result[key] = nulled(inner)
		}
	}
	return result
}
