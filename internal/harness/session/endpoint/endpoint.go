// Package endpoint fetches the URLs that a subject serves: its readiness, its results, its profiles and its metrics.
package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const (
	maxBody        = 64 << 20
	requestTimeout = 10 * time.Second
)

// Client fetches what a subject serves. It never uses a proxy from the environment and follows no redirect.
type Client struct {
	verifying, insecure *http.Client
}

// NewClient returns a client with connections of its own.
func NewClient() *Client {
	build := func(insecure bool) *http.Client {
		return &http.Client{
			Timeout:       requestTimeout,
			Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure}, MaxIdleConnsPerHost: 16},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	return &Client{verifying: build(false), insecure: build(true)}
}

// CloseIdle closes kept-alive connections, which cost the subject a descriptor and a goroutine each.
func (c *Client) CloseIdle() {
	c.verifying.CloseIdleConnections()
	c.insecure.CloseIdleConnections()
}

// Get returns the status and body. Its errors leave out the URL, whose query may hold a secret.
func (c *Client) Get(ctx context.Context, target subject.Endpoint) (int, []byte, error) {
	return c.get(ctx, target, "")
}

func (c *Client) get(ctx context.Context, target subject.Endpoint, userAgent string) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.URL, nil)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	if target.Token != "" {
		request.Header.Set("Authorization", "Bearer "+target.Token)
	}
	if userAgent != "" {
		request.Header.Set("User-Agent", userAgent)
	}
	client := c.verifying
	if target.Insecure {
		client = c.insecure
	}
	response, err := client.Do(request)
	if fdlimit.Note(err) != nil {
		return 0, nil, withoutURL(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if len(body) == maxBody {
		// The runtime, too, cuts a goroutine dump off at this size.
		return 0, nil, fmt.Errorf("the answer is cut off at %d MiB", maxBody>>20)
	}
	return response.StatusCode, body, err
}

// Fetch is Get for an answer that must be a success.
func (c *Client) Fetch(ctx context.Context, target subject.Endpoint) ([]byte, error) {
	return c.fetch(ctx, target, "")
}

// Probe is Fetch with a kubelet's User-Agent, by which some servers tell a probe from other requests.
func (c *Client) Probe(ctx context.Context, target subject.Endpoint, userAgent string) error {
	_, err := c.fetch(ctx, target, userAgent)
	return err
}

func (c *Client) fetch(ctx context.Context, target subject.Endpoint, userAgent string) ([]byte, error) {
	status, body, err := c.get(ctx, target, userAgent)
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", Printable(target.URL), err)
	}
	if status/100 != 2 {
		return nil, fmt.Errorf("GET %s: status %d", Printable(target.URL), status)
	}
	return body, nil
}

// Printable drops the parts of a URL that may hold a secret.
func Printable(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "a malformed URL"
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return parsed.String()
}

func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
