package session

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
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
	return neverFails(s.host.Cluster.AnswerForPods(cluster.PodAnswers{HTTP: handler, Exec: s.answerExec})), nil
}

func (s *Session) answerExec(command fakes.Command) fakes.Answer {
	line := strings.Join(command.Args, " ")
	at := slices.IndexFunc(s.Subject.Exec, func(a subject.AnswerToExec) bool { return a.Match.MatchString(line) })
	if at < 0 {
		program, _, _ := strings.Cut(line, " ")
		s.unscripted.Store(program, true)
		return fakes.Answer{}
	}
	script, lookup := s.Subject.Exec[at], probe.With(probe.With(vars.LookupEnv, vars.Namespace, command.Namespace), vars.Pod, command.Pod)
	stdout, stdoutErr := vars.Expand(script.Stdout, lookup)
	stderr, stderrErr := vars.Expand(script.Stderr, lookup)
	if err := cmp.Or(stdoutErr, stderrErr); err != nil {
		s.abort(fmt.Errorf("exec: %w", err))
	}
	return fakes.Answer{Stdout: stdout, Stderr: stderr, ExitCode: script.ExitCode}
}

// UnscriptedPrograms names those that were run in Pods, and got the default answer.
func (s *Session) UnscriptedPrograms() (programs []string) {
	for program := range s.unscripted.Range {
		programs = append(programs, program.(string))
	}
	slices.Sort(programs)
	return programs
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
