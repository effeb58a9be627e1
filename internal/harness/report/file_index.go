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

const indexName = ".kubechurn-files"

// fileIndex lists the files that kubechurn wrote in a folder, each with its SHA-256, so that a later run can tell them
// from the user's. A file that the user has edited is the user's. The file index's own file is also the folder's lock.
type fileIndex struct {
	root *os.Root
	file *os.File
	sums map[string]string
}

var errBusy = errors.New("another kubechurn is writing there; give each run its own --out")

func openFileIndex(root *os.Root) (*fileIndex, error) {
	if info, err := root.Lstat(indexName); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", indexName)
	}
	file, err := root.OpenFile(indexName, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	// Any other error means a file system without locks, which is no reason to refuse the run.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return nil, errBusy
	}
	x := &fileIndex{root: root, file: file, sums: map[string]string{}}
	if err := x.read(); err != nil {
		return nil, errors.Join(err, x.close())
	}
	return x, nil
}

func (x *fileIndex) read() error {
	data, err := io.ReadAll(x.file)
	for line := range strings.SplitSeq(string(data), "\n") {
		if sum, name, ok := strings.Cut(line, "  "); ok {
			x.sums[name] = sum
		}
	}
	return err
}

func (x *fileIndex) record(name, sum string) error {
	x.sums[name] = sum
	// The line break comes first, so that a line which a full disk cut short does not spoil the next.
	_, err := fmt.Fprintf(x.file, "\n%s  %s", sum, name)
	return err
}

// owns reports whether a file still is what kubechurn wrote.
func (x *fileIndex) owns(name string) bool {
	sum, listed := x.sums[name]
	return listed && x.matches(name, sum)
}

// matches reports whether a file has the given SHA-256.
func (x *fileIndex) matches(name, sum string) bool {
	file, err := openRegular(x.root, name)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == sum
}

// removeOwn removes kubechurn's own files, except those to keep.
func (x *fileIndex) removeOwn(keep func(name string) bool) error {
	var errs []error
	for name := range x.sums {
		if keep(name) {
			continue
		}
		if x.owns(name) {
			if err := x.root.Remove(name); err != nil {
				errs = append(errs, err)
				continue
			}
		}
		delete(x.sums, name)
	}
	errs = append(errs, x.file.Truncate(0))
	for name, sum := range x.sums {
		if err := x.record(name, sum); err != nil {
			return err
		}
	}
	return errors.Join(errs...)
}

func (x *fileIndex) close() error {
	// A child that is between fork and exec shares the descriptor, so closing alone might leave the lock held.
	_ = syscall.Flock(int(x.file.Fd()), syscall.LOCK_UN)
	return x.file.Close()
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
