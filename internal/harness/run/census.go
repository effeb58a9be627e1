package run

import (
	"context"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// takeCensus records the members' end state.
func (r *runner) takeCensus(ctx context.Context) error {
	members := r.comparableMembers()
	if len(members) == 0 {
		return nil
	}
	// What former tenants leave outside depends on how far the subject had got with their work.
	if len(members) == len(r.Namespaces.Made()) {
		members = append(members, "")
	}
	if err := poll.Sleep(ctx, r.options.EndStateDelay); err != nil {
		return err
	}
	var earlier []history.Contents
	for _, state := range r.profile.EndStates {
		for _, census := range state {
			earlier = append(earlier, census.Contents)
		}
	}
	for _, state := range r.options.Baseline.FaultFreeContents {
		earlier = slices.AppendSeq(earlier, maps.Values(state))
	}
	return r.read(ctx, gather.Census(r.Session, members, earlier), gather.AtEnd)
}

// withdrawHeldBack takes back the work that the last round has left in place for the census.
func (r *runner) withdrawHeldBack(ctx context.Context) error {
	return forEach(ctx, r.servedAtEnd, func(ctx context.Context, namespace string) error {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		if len(t.heldBack) == 0 {
			return nil
		}
		defer r.lockContestedInputs(r.probes(nil))()
		if _, err := r.lookOnce(ctx, namespace, keptObjects); err != nil {
			return err
		}
		if err := r.withdraw(ctx, t, t.heldBack); err != nil {
			return err
		}
		return r.awaitCleanUp(ctx, namespace)
	})
}

// comparableMembers returns the members whose end state does not depend on timing. That of one which came back before
// it was released does, since the subject may or may not have seen it leave.
func (r *runner) comparableMembers() []string {
	if slices.ContainsFunc(r.probes(nil), r.leavesChanceCopies) {
		return nil
	}
	members, _ := r.partition()
	return slices.DeleteFunc(members, func(namespace string) bool {
		t := r.lockTenant(namespace)
		defer t.Unlock()
		return t.endsByChance || r.Namespaces.StateOf(namespace).QuickRejoinAt != 0
	})
}
