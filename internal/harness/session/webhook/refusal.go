package webhook

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// The API server tells of webhooks and admission policies only in its messages. The first group of each is the name.
var (
	denial  = regexp.MustCompile(`admission webhook "([^"]*)" denied the request.*`)
	failure = regexp.MustCompile(`(?:failed calling webhook "?|conversion webhook for )([^\s",]*).*`)
	// A validating policy is called by its kind, and a mutating one just "policy".
	policyDenial = regexp.MustCompile(`(?:ValidatingAdmissionPolicy|policy) ['"]([^'"]*)['"](?: with binding '[^']*')? denied request.*`)
)

// Refusal is a webhook or an admission policy keeping a request from being carried out.
type Refusal struct {
	// Denied means that it said no. Otherwise it could not be called.
	Denied bool
	// Kind is "webhook" or "policy". The Name of a conversion webhook is the API version that it converts.
	Kind, Name string
	Message    string
}

// RefusalOf returns nil for any other error.
func RefusalOf(err error) *Refusal {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return RefusalIn(status.Error())
	}
	return nil
}

// RefusalIn looks for one in a message of the API server's.
func RefusalIn(message string) *Refusal {
	if match := denial.FindStringSubmatch(message); match != nil {
		return &Refusal{Denied: true, Kind: "webhook", Name: match[1], Message: match[0]}
	}
	if match := policyDenial.FindStringSubmatch(message); match != nil {
		return &Refusal{Denied: true, Kind: "policy", Name: match[1], Message: match[0]}
	}
	if match := failure.FindStringSubmatch(message); match != nil {
		return &Refusal{Kind: "webhook", Name: match[1], Message: match[0]}
	}
	return nil
}

// IsDenial reports whether a webhook or a policy said no.
func IsDenial(err error) bool {
	refusal := RefusalOf(err)
	return refusal != nil && refusal.Denied
}

// RetryTransport sends a request again while a webhook cannot be called, as a user does whose controller is restarting.
// The API server has stored nothing of such a request.
type RetryTransport struct {
	Transport http.RoundTripper
	// Deadline is asked once for each request.
	Deadline func() poll.Expired
}

// RoundTrip needs a body that can be read again, as client-go's are.
func (p RetryTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	_, err = poll.Until(request.Context(), p.Deadline(), func() (_ bool, err error) {
		attempt := request.Clone(request.Context())
		if request.GetBody != nil {
			attempt.Body, _ = request.GetBody() // It is in memory.
		}
		if response, err = p.Transport.RoundTrip(attempt); err != nil || response.StatusCode != http.StatusInternalServerError { //nolint:bodyclose // It is the caller's.
			return true, err
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		return !failure.Match(body), err
	})
	if err != nil {
		if response != nil {
			_ = response.Body.Close()
		}
		return nil, err
	}
	return response, nil
}
