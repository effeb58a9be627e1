package gather

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/status"
)

// Census is the reading of those members' end state. "" stands for all that is outside them. earlier holds the end
// states of other runs, which show what others' objects the subject edits when nothing keeps it from that.
func Census(s *session.Session, members []string, earlier []history.Contents) Reading {
	read := endStateReader(s, members, earlier)
	return Reading{"census", func(ctx context.Context, _ bool) (events []history.Event, err error) {
		state, err := steadyEndState(ctx, s, read)
		for _, namespace := range members {
			events = append(events, history.Event{Census: state[namespace]})
		}
		return events, err
	}}
}

// TakeCensus reads the end state of those members for a caller that does not record it.
func TakeCensus(ctx context.Context, s *session.Session, members ...string) (map[string]*history.Census, error) {
	return steadyEndState(ctx, s, endStateReader(s, members, nil))
}

type stateReader func(context.Context) (map[string]*history.Census, error)

// endStateReader lists the objects again only if something in the cluster has been written since it last did.
func endStateReader(s *session.Session, members []string, earlier []history.Contents) stateReader {
	var state map[string]*history.Census
	var readAt [2]uint64
	return func(ctx context.Context) (map[string]*history.Census, error) {
		revision, err := s.Prober.Objects.Revision(ctx)
		// The history may learn of a write after the cluster has it.
		if now := [2]uint64{revision, uint64(len(s.Recorder.History().Writes()))}; err == nil && now != readAt {
			state, err = endState(ctx, s, members, earlier)
			readAt = now
		}
		return state, err
	}
}

// steadyEndState reads the end state until it has not changed for timeouts.quiet, or timeouts.released has passed.
func steadyEndState(ctx context.Context, s *session.Session, read stateReader) (state map[string]*history.Census, err error) {
	_, err = poll.Until(ctx, poll.After(s.Timeouts.Released), func() (bool, error) {
		if state, err = read(ctx); err != nil {
			return false, err
		}
		return poll.Throughout(ctx, s.Timeouts.Quiet, func() (bool, error) {
			before := state
			state, err = read(ctx)
			return maps.EqualFunc(before, state, func(a, b *history.Census) bool {
				return maps.Equal(a.Counts, b.Counts) && maps.Equal(a.Fields, b.Fields)
			}), err
		})
	})
	for namespace, census := range state {
		if err == nil {
			census.Commands, err = commandsIn(ctx, s, namespace)
		}
	}
	return state, err
}

// endState reads the objects that the subject made, the inputs, and the others' objects that the subject may write to.
func endState(ctx context.Context, s *session.Session, members []string, earlier []history.Contents) (map[string]*history.Census, error) {
	state, digesters := map[string]*history.Census{}, map[string]digester{"": digesterFor(s.Namespaces.Made()...)}
	for _, namespace := range members {
		state[namespace] = &history.Census{Namespace: namespace, Counts: map[string]int{}, Contents: history.Contents{
			Lives: map[string]history.Life{}, Edited: map[string]map[string]string{}, Stamps: map[string]bool{}, Troubles: map[string]bool{},
		}}
		if namespace != "" {
			digesters[namespace] = digesterFor(namespace)
		}
	}
	placeOf := func(c session.Creation) string {
		if s.Namespaces.WasMade(c.Namespace) {
			return c.Namespace
		}
		return ""
	}
	h := s.Recorder.History()
	made := subjectsCreations(h)
	for _, input := range s.Prober.Objects.Written() {
		made = append(made, session.Creation{Ref: input})
	}
	found, err := stillExisting(ctx, s, slices.DeleteFunc(made, func(c session.Creation) bool {
		return state[placeOf(c)] == nil || c.Resource.Resource == "leases"
	}))
	if err != nil {
		return nil, err
	}
	others, err := othersObjects(ctx, s, members, found, earlier)
	lives := countCreatesAndDeletes(h)
	// How often work was poked varies from run to run, and may show in any field. So no fields are recorded then.
	isPoked := slices.ContainsFunc(s.Subject.Tenant.Probes, func(p subject.Probe) bool { return len(p.Poke) > 0 })
	for i, c := range slices.Concat(found, others) {
		census, resource, isAnothers := state[placeOf(c.Creation)], c.Resource.GroupResource().String(), i >= len(found)
		o := digesters[census.Namespace].read(resource, c.object)
		if isAnothers {
			census.EditedObjects = append(census.EditedObjects, o)
		} else {
			census.Objects = append(census.Objects, o)
		}
		for _, condition := range status.Of(c.object).Troubles() {
			if isInput := c.Process == ""; isInput && !isPoked {
				census.Troubles[resource+" .status.conditions["+condition+"]"] = true
			}
		}
		if c.Process != "" {
			census.Counts[resource]++
		}
		// Whether a returning tenant's objects were made anew depends on how much of its absence the subject saw.
		hasStayed := s.Namespaces.StateOf(c.Namespace).Joins == 1 || live.Ask(s.Recorder, (*model.State).Memberships) < len(members)
		// A process may register itself at each start, and take that back when it stops.
		isOfProcess := census.Namespace == "" && !strings.Contains(o.Role, "$(") && !history.HoldsData(resource)
		if hasStayed && !isOfProcess && (c.Process != "" || isAnothers && history.HoldsData(resource)) {
			key, life := resource+" "+o.Role, lives[[3]string{resource, c.Namespace, c.Name}]
			census.Lives[key] = history.Life{Creates: max(census.Lives[key].Creates, life.Creates), Deletes: max(census.Lives[key].Deletes, life.Deletes)}
		}
	}
	if !isPoked {
		for _, census := range state {
			addDigests(&census.Contents)
		}
	}
	return state, err
}

func addDigests(c *history.Contents) {
	c.Fields = digestsOf(c.Objects...)
	for key, alike := range byRole(c.EditedObjects) {
		c.Edited[key] = digestsOfDistinct(alike)
	}
	for _, o := range slices.Concat(c.Objects, c.EditedObjects) {
		for field, value := range o.Fields {
			if value.IsStamp {
				c.Stamps[field] = true
			}
		}
	}
}

func countCreatesAndDeletes(h *history.History) map[[3]string]history.Life {
	lives := map[[3]string]history.Life{}
	for _, w := range h.Writes() {
		key := [3]string{w.GroupResource(), w.Namespace, cmp.Or(w.Created, w.Name)}
		life := lives[key]
		if w.Created != "" {
			life.Creates++
		} else if w.IsDelete() {
			life.Deletes++
		}
		lives[key] = life
	}
	return lives
}
