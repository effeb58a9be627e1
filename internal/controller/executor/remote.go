package executor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

const (
	locatePath = "/v1/locate"
	forgetPath = "/v1/forget"
	maxMessage = 16 << 10
	// remoteGrace is how much longer than a cold start the executor may take to answer.
	remoteGrace = 10 * time.Second
)

// Handler serves the set to a router in another process.
func (s *Set) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+locatePath, func(w http.ResponseWriter, r *http.Request) {
		var function fscache.Function
		if !decode(w, r, &function) {
			return
		}
		address, err := s.Locate(r.Context(), function)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, address)
	})
	mux.HandleFunc("POST "+forgetPath, func(w http.ResponseWriter, r *http.Request) {
		var address string
		if decode(w, r, &address) {
			s.Forget(r.Context(), address)
		}
	})
	return mux
}

func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessage)).Decode(into)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	return err == nil
}

// Remote is a Set in another process.
type Remote struct {
	url  string
	http http.Client
}

// NewRemote returns a client of the [Set.Handler] at a base URL.
func NewRemote(url string, coldStartWait time.Duration) *Remote {
	return &Remote{
		url:  strings.TrimSuffix(url, "/"),
		http: http.Client{Transport: workload.NewTransport(), Timeout: coldStartWait + remoteGrace},
	}
}

// Locate is [Set.Locate].
func (r *Remote) Locate(ctx context.Context, function fscache.Function) (string, error) {
	return r.post(ctx, locatePath, function)
}

// Forget is [Set.Forget].
func (r *Remote) Forget(ctx context.Context, address string) {
	_, _ = r.post(ctx, forgetPath, address) // The next failed call to the address repeats it.
}

func (r *Remote) post(ctx context.Context, path string, message any) (string, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := r.http.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxMessage))
	if err != nil {
		return "", err
	}
	reply = bytes.TrimSpace(reply)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("executor: %s", reply)
	}
	return string(reply), nil
}
