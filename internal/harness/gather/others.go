package gather

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
)

// othersObjects returns the objects in the members' namespaces that neither the subject nor the harness made: the claims,
// and those of each resource that the subject has written to, here or in an earlier run. Their status is not the
// subject's doing, and is left out. So are objects with generated names, which have no counterpart in another run.
func othersObjects(ctx context.Context, s *session.Session, members []string, known []existingObject, earlier []history.Contents) (others []existingObject, err error) {
	isKnown, names := map[types.UID]bool{}, map[[2]string]bool{}
	for _, o := range known {
		isKnown[o.object.GetUID()] = true
	}
	h := s.Recorder.History()
	for _, c := range subjectsCreations(h) {
		names[[2]string{c.Resource.GroupResource().String(), c.Name}] = true
	}
	for _, input := range s.Prober.Objects.Written() {
		names[[2]string{input.Resource.GroupResource().String(), input.Name}] = true
	}
	resources := map[string]bool{history.Claims: true}
	for _, w := range h.Writes() {
		if w.Namespace != "" && w.Subresource == "" && w.Verb != "create" && !names[[2]string{w.GroupResource(), w.Name}] {
			resources[w.GroupResource()] = true
		}
	}
	for _, contents := range earlier {
		for key := range contents.Edited {
			resource, _, _ := strings.Cut(key, " ")
			resources[resource] = true
		}
	}
	for _, namespace := range slices.DeleteFunc(slices.Clone(members), func(namespace string) bool { return namespace == "" }) {
		for _, resource := range slices.Sorted(maps.Keys(resources)) {
			ref, err := s.Prober.Objects.Locate(resource, namespace)
			if meta.IsNoMatchError(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			items, err := s.Prober.Objects.List(ctx, ref)
			if err != nil {
				return nil, err
			}
			for _, item := range items {
				// A StatefulSet's Pods have a generateName too, and yet the same names in every run.
				isGenerated := item.GetGenerateName() != "" && len(item.GetName()) >= len(item.GetGenerateName())+generatedSuffix
				if ref.Name = item.GetName(); !isKnown[item.GetUID()] && !isGenerated && item.GetDeletionTimestamp() == nil {
					delete(item.Object, "status")
					others = append(others, existingObject{session.Creation{Ref: ref}, &item})
				}
			}
		}
	}
	return others, nil
}

// generatedSuffix is the number of characters that the API server adds to a generateName.
const generatedSuffix = 5

// byRole groups objects by their resource and role.
func byRole(objects []history.ObjectContents) map[string][]history.ObjectContents {
	groups := map[string][]history.ObjectContents{}
	for _, o := range objects {
		key := o.Resource + " " + o.Role
		groups[key] = append(groups[key], o)
	}
	return groups
}

// VaryingFields returns the fields in which the objects of one role differ from each other, as an address or a password
// does from one piece of work to the next.
func VaryingFields(c history.Contents) (fields []string) {
	for _, alike := range byRole(slices.Concat(c.Objects, c.EditedObjects)) {
		for field, value := range alike[0].Fields {
			if slices.ContainsFunc(alike, func(o history.ObjectContents) bool { return o.Fields[field].Digest != value.Digest }) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}
