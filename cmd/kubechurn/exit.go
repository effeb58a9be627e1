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

// exitError carries an exit status. An error of any other type means a bad argument or file, and exits 2.
type exitError struct {
	status int
	// cause is printed. It is nil if the command has already printed the reason.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

// environmentError marks an error as trouble with the machine or the control plane, which exits 3. It keeps nil as nil.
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
