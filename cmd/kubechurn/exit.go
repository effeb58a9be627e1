package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

const (
	exitPassed       = 0
	exitViolation    = 1
	exitBadInput     = 2
	exitInconclusive = 3
)

// exitError carries an exit status. Any other error is about the arguments or the files.
type exitError struct {
	status int
	// cause is nil when the output has already said it all.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

func environmentError(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{status: exitInconclusive, cause: err}
}

// conclude turns a run's report, or its failure to begin, into the command's error.
func conclude(report *result.Report, err error) error {
	if err != nil {
		return environmentError(err)
	}
	return &exitError{status: report.ExitCode()}
}

func exitStatus(err error, stderr io.Writer) int {
	if err == nil {
		return exitPassed
	}
	status := exitBadInput
	if exit, hasStatus := errors.AsType[*exitError](err); hasStatus {
		status, err = exit.status, exit.cause
	}
	if err != nil {
		fmt.Fprintln(stderr, "kubechurn:", plain.Text(secret.Mask(err.Error())))
	}
	return status
}
