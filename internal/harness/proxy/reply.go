package proxy

import (
	"encoding/json"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// newStatus returns a Status with the reason that the API server gives for this code.
func newStatus(code int, message string) *metav1.Status {
	// Passing no verb makes 409 a Conflict. AlreadyExists would be false, and a correct controller would believe it.
	reason := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).ErrStatus.Reason
	switch code {
	case http.StatusGone:
		reason = metav1.StatusReasonExpired
	case http.StatusRequestEntityTooLarge:
		reason = metav1.StatusReasonRequestEntityTooLarge
	}
	return &metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	}
}

// refuse answers with an error of the proxy's own, in which no fault is involved.
func (x *exchange) refuse(code int, message string) {
	x.recordResponse(history.Response{Status: code})
	x.writeStatus(newStatus(code, "kubechurn proxy: "+message))
}

// writeStatus answers in JSON, which every client reads whatever it asked for.
func (x *exchange) writeStatus(status *metav1.Status) {
	x.writer.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		x.writer.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	x.writer.WriteHeader(int(status.Code))
	_ = json.NewEncoder(x.writer).Encode(status)
}
