// Package fdlimit notices when kubechurn itself runs out of file descriptors. The subject then cannot reach the proxy,
// or the harness the subject, and whatever follows says nothing about the subject.
package fdlimit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const checkEvery = 50 * time.Millisecond

// shortages counts the calls that have failed for want of a descriptor. The limit is that of the whole process.
var shortages atomic.Int64

// Note counts the error if it is a shortage of descriptors, and returns it unchanged. Call it wherever such an error
// would otherwise be swallowed, retried or blamed on the subject.
func Note(err error) error {
	if IsShortage(err) {
		shortages.Add(1)
	}
	return err
}

// Dial is a plain dial whose error is noted.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return conn, Note(err)
}

// IsShortage reports whether the error is "too many open files", for this process or for the whole machine.
func IsShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// Error returns the error that tells the user about a shortage, and what to do.
func Error() error {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // It fails only for an unknown resource.
	// Go raises the soft limit by itself, so the hard one is in the way.
	return fmt.Errorf("kubechurn itself has %w: its limit is %d, and the hard limit (ulimit -Hn) is %d. Raise that, or lower --parallel",
		syscall.EMFILE, limit.Cur, limit.Max)
}

// Watch returns Error as soon as there is a shortage, or nil if ctx ends without one. Beside those that are noted, it
// finds any that lasts, by opening a file now and then.
func Watch(ctx context.Context) error {
	before := shortages.Load()
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for shortages.Load() == before {
		select {
		case <-ticker.C:
			if file, err := os.Open(os.DevNull); Note(err) == nil {
				_ = file.Close()
			}
		case <-ctx.Done():
			if shortages.Load() == before {
				return nil
			}
		}
	}
	return Error()
}
