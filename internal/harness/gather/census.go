package gather

import (
	"context"
	"maps"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// census counts, for the members that the moment names, the objects that the subject made and that still exist.
func census(s *session.Session) Collector {
	return func(m Moment) []Reading {
		if len(m.Census) == 0 {
			return nil
		}
		return []Reading{{"census", func(ctx context.Context, _ bool) (events []history.Event, err error) {
			state, err := steadyEndState(ctx, s, m.Census)
			for _, namespace := range m.Census {
				events = append(events, history.Event{Census: &history.Census{Namespace: namespace, Counts: state[namespace]}})
			}
			return events, err
		}}}
	}
}

// steadyEndState counts until nothing has changed for the quiet time, or the time for a release has run out.
func steadyEndState(ctx context.Context, s *session.Session, members []string) (state history.EndState, err error) {
	_, err = poll.Until(ctx, poll.After(s.Timeouts.Released), func() (bool, error) {
		if state, err = endState(ctx, s, members); err != nil {
			return false, err
		}
		return poll.Throughout(ctx, s.Timeouts.Quiet, func() (bool, error) {
			again, err := endState(ctx, s, members)
			return maps.EqualFunc(again, state, maps.Equal), err
		})
	})
	return state, err
}

func endState(ctx context.Context, s *session.Session, members []string) (history.EndState, error) {
	state := history.EndState{}
	for _, namespace := range members {
		state[namespace] = map[string]int{}
	}
	h, made := s.Recorder.History(), map[objects.Ref]map[string]bool{}
	for _, c := range session.Creations(h) {
		if state[c.Namespace] != nil && c.Resource.Resource != "events" && !h.IsHelper(c.Process) {
			collection := objects.Ref{Resource: c.Resource, Namespace: c.Namespace}
			if made[collection] == nil {
				made[collection] = map[string]bool{}
			}
			made[collection][c.Name] = true
		}
	}
	for collection, names := range made {
		items, err := s.Prober.Objects.List(ctx, collection)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if names[item.GetName()] && item.GetDeletionTimestamp() == nil {
				state[collection.Namespace][collection.Resource.GroupResource().String()]++
			}
		}
	}
	return state, nil
}
