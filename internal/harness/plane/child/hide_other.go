//go:build !linux

package child

import (
	"errors"
	"syscall"
)

func unshareMounts(*syscall.SysProcAttr) error { return errors.ErrUnsupported }

func cover(string) error { return errors.ErrUnsupported }
