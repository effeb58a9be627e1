package fakes

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/utils/exec"

	"github.com/kubechurn/kubechurn/internal/harness/fatal"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
)

// execTimeout ends a command whose caller has gone quiet, such as one that never closes its standard input.
const execTimeout = 30 * time.Second

// Command is a command that someone runs in a Pod.
type Command struct {
	Namespace, Pod, Container string
	Args                      []string
}

// Answer is what a Command prints, and how it exits.
type Answer struct {
	Stdout, Stderr string
	ExitCode       int
}

// serveKubeletAPI starts the server that the API server calls for a Pod's exec and log, and returns its port.
func serveKubeletAPI(run *runner, answer func(Command) Answer) (port int32, err error) {
	own, _, err := certificate.New()
	if err != nil {
		return 0, err
	}
	listener, err := tls.Listen("tcp", loopback+":0", &tls.Config{Certificates: []tls.Certificate{own}})
	if err != nil {
		return 0, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		streams, err := remotecommand.NewOptions(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		command := Command{r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), r.URL.Query()["command"]}
		remotecommand.ServeExec(w, r, scripted(func() Answer { return answer(command) }), command.Pod, "", command.Container, command.Args, streams,
			execTimeout, execTimeout, remotecommand.SupportedStreamingProtocols)
	})
	server := &http.Server{
		Handler: fatal.OnPanic(routes), ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return run.ctx },
	}
	context.AfterFunc(run.ctx, func() { _ = server.Close() })
	run.tasks.Go(func() { _ = server.Serve(listener) })
	return int32(listener.Addr().(*net.TCPAddr).Port), nil
}

// scripted is a command that prints its answer, reads all of its input and exits. It is asked for the answer only once the
// caller is connected, since a command whose caller has left by then is never run.
type scripted func() Answer

func (s scripted) ExecInContainer(_ context.Context, _, _, _ string, _ []string, stdin io.Reader, stdout, stderr io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration) error {
	a := s()
	// A caller that has left needs no answer.
	if stdout != nil && a.Stdout != "" {
		_, _ = io.WriteString(stdout, a.Stdout)
	}
	if stderr != nil && a.Stderr != "" {
		_, _ = io.WriteString(stderr, a.Stderr)
	}
	if stdin != nil {
		_, _ = io.Copy(io.Discard, stdin)
	}
	if a.ExitCode != 0 {
		return exec.CodeExitError{Err: errors.New("as scripted"), Code: a.ExitCode}
	}
	return nil
}
