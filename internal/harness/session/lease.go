package session

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// freeLeases gives up a dead instance's Leases as its graceful exit would have. Waiting them out would test nothing.
func (s *Session) freeLeases(ctx context.Context, instance string) {
	for _, claim := range history.Ask(s.Recorder, func(state *history.State) []history.Claim { return state.Claims(instance) }) {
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
}
