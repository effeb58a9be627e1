package report

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

const ledgerName = ".kubechurn-files"

// ledger lists the files that kubechurn wrote in a folder, each with its SHA-256, so that a later run can tell them
// from the user's. A file that the user has edited is the user's. The ledger's own file is also the folder's lock.
type ledger struct {
	root *os.Root
	file *os.File
	sums map[string]string
}

var errBusy = errors.New("another kubechurn is writing there; give each run its own --out")

func openLedger(root *os.Root) (*ledger, error) {
	if info, err := root.Lstat(ledgerName); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", ledgerName)
	}
	file, err := root.OpenFile(ledgerName, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	// Any other error means a file system without locks, which is no reason to refuse the run.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return nil, errBusy
	}
	l := &ledger{root: root, file: file, sums: map[string]string{}}
	if err := l.read(); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (l *ledger) read() error {
	data, err := io.ReadAll(l.file)
	for line := range strings.SplitSeq(string(data), "\n") {
		if sum, name, ok := strings.Cut(line, "  "); ok {
			l.sums[name] = sum
		}
	}
	return err
}

func (l *ledger) record(name, sum string) error {
	l.sums[name] = sum
	// The line break comes first, so that a line which a full disk cut short does not spoil the next.
	_, err := fmt.Fprintf(l.file, "\n%s  %s", sum, name)
	return err
}

// owns reports whether a file still is what kubechurn wrote.
func (l *ledger) owns(name string) bool {
	sum, listed := l.sums[name]
	return listed && l.matches(name, sum)
}

// matches reports whether a file has the given SHA-256.
func (l *ledger) matches(name, sum string) bool {
	file, err := openRegular(l.root, name)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == sum
}

// sweep removes kubechurn's own files, except those to keep.
func (l *ledger) sweep(keep func(name string) bool) error {
	var errs []error
	for name := range l.sums {
		if keep(name) {
			continue
		}
		if l.owns(name) {
			if err := l.root.Remove(name); err != nil {
				errs = append(errs, err)
				continue
			}
		}
		delete(l.sums, name)
	}
	errs = append(errs, l.file.Truncate(0))
	for name, sum := range l.sums {
		if err := l.record(name, sum); err != nil {
			return err
		}
	}
	return errors.Join(errs...)
}

func (l *ledger) close() error {
	// A child that is between fork and exec shares the descriptor, so closing alone might leave the lock held.
	_ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)
	return l.file.Close()
}

// openRegular refuses a link, and a pipe or device, which could block for ever.
func openRegular(root *os.Root, name string) (*os.File, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return root.Open(name)
}
