package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Command is one that was run in a Pod, once or more.
type Command struct {
	Namespace, Pod, Line string
	// IsScripted is false if it got the default answer.
	IsScripted bool
}

func (s *Session) answerExec(command fakes.Command) fakes.Answer {
	line := strings.Join(command.Args, " ")
	at := slices.IndexFunc(s.Subject.Exec, func(a subject.AnswerToExec) bool { return a.Match.MatchString(line) })
	if s.commands.Store(Command{command.Namespace, command.Pod, line, at >= 0}, true); at < 0 {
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

// Commands returns those that have been run so far, in no order.
func (s *Session) Commands() (commands []Command) {
	for command := range s.commands.Range {
		commands = append(commands, command.(Command))
	}
	return commands
}
