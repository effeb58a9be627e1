package webhook

import (
	"bytes"
	"io"
	"net/http"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// RetryTransport sends a request again while a webhook cannot be called, as a user would while the controller restarts.
// That is safe, since the API server has stored nothing of such a request.
type RetryTransport struct {
	Transport http.RoundTripper
	// Deadline is called once for each request, and says when to stop retrying it.
	Deadline func() poll.Expired
}

// RoundTrip implements http.RoundTripper. A request with a body must have GetBody, as client-go's do.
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
