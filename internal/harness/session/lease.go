package session

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// freeLeases gives up a dead instance's Leases as its graceful exit would have. Waiting them out would test nothing.
func (s *Session) freeLeases(ctx context.Context, instance string) {
	for _, claim := range history.Ask(s.Recorder, func(state *history.State) []history.Claim { return state.Claims(instance) }) {
		s.freeLease(ctx, claim)
	}
}

func (s *Session) freeLease(ctx context.Context, claim history.Claim) {
	holder, _ := json.Marshal(claim.Holder) // A string always encodes.
	patch := fmt.Appendf(nil, `[
{"op": "test", "path": "/spec/holderIdentity", "value": %s},
{"op": "replace", "path": "/spec/holderIdentity", "value": ""},
{"op": "add", "path": "/spec/leaseDurationSeconds", "value": 1}]`, holder)
	_, err := s.host.Cluster.Typed.CoordinationV1().Leases(claim.Namespace).Patch(ctx, claim.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
	// The patch is invalid if the Lease has passed to another.
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
		s.abort(fmt.Errorf("freeing the Lease %s/%s: %w", claim.Namespace, claim.Name, err))
	}
}

// TakeLease makes the harness the holder, for longer than any scenario lasts.
func (s *Session) TakeLease(ctx context.Context, claim history.Claim) error {
	patch := fmt.Appendf(nil, `{"spec": {"holderIdentity": %q, "leaseDurationSeconds": 86400, "acquireTime": %[2]q, "renewTime": %[2]q}}`,
		history.RivalName, time.Now().UTC().Format(metav1.RFC3339Micro))
	if _, err := s.host.Cluster.Typed.CoordinationV1().Leases(claim.Namespace).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("taking the Lease %s/%s: %w", claim.Namespace, claim.Name, err)
	}
	s.Recorder.Record(history.Event{Rival: &history.Rival{Namespace: claim.Namespace, Name: claim.Name, Holds: true}})
	return nil
}

// GiveUpLeases frees those that the harness holds.
func (s *Session) GiveUpLeases(ctx context.Context, claims []history.Claim) {
	for _, claim := range claims {
		s.Recorder.Record(history.Event{Rival: &history.Rival{Namespace: claim.Namespace, Name: claim.Name}})
		claim.Holder = history.RivalName
		s.freeLease(ctx, claim)
	}
}
