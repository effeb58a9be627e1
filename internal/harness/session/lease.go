package session

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

const renewalsPerTerm = 8

// freeLeases releases the Leases of an instance that has died, as its graceful exit would have. Waiting for them to
// expire would take long and test nothing.
func (s *Session) freeLeases(ctx context.Context, instance string) {
	for _, claim := range live.Ask(s.Recorder, func(state *model.State) []model.Claim { return state.Claims(instance) }) {
		s.freeLease(ctx, claim)
	}
}

func (s *Session) freeLease(ctx context.Context, claim model.Claim) {
	s.patchLease(ctx, claim, `{"op": "replace", "path": "/spec/holderIdentity", "value": ""}, {"op": "add", "path": "/spec/leaseDurationSeconds", "value": 1}`)
}

// patchLease applies the operations of a JSON patch, unless the Lease has passed to another holder.
func (s *Session) patchLease(ctx context.Context, claim model.Claim, operations string) {
	holder, _ := json.Marshal(claim.Holder) // A string always encodes.
	patch := fmt.Appendf(nil, `[{"op": "test", "path": "/spec/holderIdentity", "value": %s}, %s]`, holder, operations)
	_, err := s.host.Cluster.Typed.CoordinationV1().Leases(claim.Namespace).Patch(ctx, claim.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
	// The API server answers Invalid when the patch's test fails, which means that the holder has changed.
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
		s.abort(fmt.Errorf("writing to the Lease %s/%s: %w", claim.Namespace, claim.Name, err))
	}
}

// TakeLease makes the harness the holder of a Lease, until giveUp is called. It renews the Lease several times in each
// term, because some standbys ignore the duration in the Lease and go by their own, and would rightly take it back.
func (s *Session) TakeLease(ctx context.Context, claim model.Claim, term time.Duration) (giveUp func(), err error) {
	// The duration is a day, so that a standby which honours it keeps waiting even if the harness is slow to renew.
	patch := fmt.Appendf(nil, `{"spec": {"holderIdentity": %q, "leaseDurationSeconds": 86400, "acquireTime": %[2]q, "renewTime": %[2]q}}`,
		history.RivalName, leaseTime())
	if _, err := s.host.Cluster.Typed.CoordinationV1().Leases(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return nil, fmt.Errorf("taking the Lease %s/%s: %w", claim.Namespace, claim.Name, err)
	}
	s.Recorder.Record(history.Event{Rival: &history.Rival{Namespace: claim.Namespace, Name: claim.Name, Holds: true}})
	claim.Holder = history.RivalName

	holding, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for poll.Sleep(holding, max(term, time.Second)/renewalsPerTerm) == nil {
			s.patchLease(ctx, claim, fmt.Sprintf(`{"op": "add", "path": "/spec/renewTime", "value": %q}`, leaseTime()))
		}
	})
	return func() {
		stop()
		renewing.Wait()
		s.Recorder.Record(history.Event{Rival: &history.Rival{Namespace: claim.Namespace, Name: claim.Name}})
		s.freeLease(ctx, claim)
	}, nil
}

func leaseTime() string { return time.Now().UTC().Format(metav1.RFC3339Micro) }
