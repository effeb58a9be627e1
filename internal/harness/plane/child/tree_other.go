//go:build !linux

package child

import (
	"os"
	"syscall"
	"time"
)

// Self returns a path that runs the current executable.
func Self() (string, error) { return os.Executable() }

func becomeSubreaper() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{Setpgid: true}, nil }

func setTimerSlack(time.Duration) {}

// killStrays ends what is left of the process group, of which the watchdog loses sight when its leader exits.
func killStrays(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

func descendants(int) []int { return nil }
