package session

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// answerForPods lets the subject's own handler and script answer for the fake Pods during this session.
func (s *Session) answerForPods(context.Context) (teardown, error) {
	handler := s.Subject.PodHandler
	if handler == nil && s.Subject.PodHandlerURL != "" {
		expanded, err := vars.Expand(s.Subject.PodHandlerURL, s.Group.Lookup)
		if err != nil {
			return nil, fmt.Errorf("podHandler: %w", err)
		}
		target, err := url.Parse(expanded)
		if err != nil {
			return nil, fmt.Errorf("podHandler: %w", err)
		}
		handler = forwardTo(target)
	}
	restore := s.host.Cluster.AnswerForPods(cluster.PodAnswers{HTTP: handler, Exec: s.answerExec})
	return neverFails(func() {
		restore()
		for namespace := range s.failingPods.Range {
			s.FailPods(namespace.(string), fakes.Failure{})
		}
	}), nil
}

// FailPods has the fake Pods of a namespace fail in that way, until it is called again or the session ends.
func (s *Session) FailPods(namespace string, how fakes.Failure) {
	s.failingPods.Store(namespace, true)
	s.host.Cluster.FailPods(namespace, how)
}

// EvictPods evicts the fake Pods that run in a namespace.
func (s *Session) EvictPods(ctx context.Context, namespace string, onPod func(forGood bool)) error {
	return s.host.Cluster.EvictPods(ctx, namespace, onPod)
}

// forwardTo keeps no idle connection, so a restart of the target fails only the requests that it interrupts.
func forwardTo(target *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
		},
		Transport: &http.Transport{DialContext: fdlimit.Dial, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "kubechurn: the subject's podHandler did not answer: "+err.Error(), http.StatusBadGateway)
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}
}
