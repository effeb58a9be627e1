package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	tempPrefix = "kubechurn-"
	// ownerFile is locked for as long as the folder's owner lives. A folder without one is not ours to remove.
	ownerFile = ".kubechurn-owner"
)

// TempDir makes a private temporary folder, and clears those that killed runs have left.
func TempDir(purpose string) (dir string, remove func(), err error) {
	t, err := newTempDir(purpose)
	if err != nil {
		return "", nil, err
	}
	return t.path, func() { _ = t.remove() }, nil
}

type tempDir struct {
	path  string
	owner *os.File
}

func newTempDir(purpose string) (tempDir, error) {
	base, err := filepath.Abs(os.TempDir())
	if err != nil {
		return tempDir{}, err
	}
	clearStale(base)
	path, err := os.MkdirTemp(base, tempPrefix+purpose+"-")
	if err != nil {
		return tempDir{}, fmt.Errorf("make a temporary folder: %w", err)
	}
	// The file gets its name only once it is locked, so that no other run can take the folder for stale.
	draft := filepath.Join(path, ownerFile+".new")
	owner, err := lockFile(draft, os.O_CREATE)
	if err != nil {
		return tempDir{}, errors.Join(err, os.RemoveAll(path))
	}
	t := tempDir{path: path, owner: owner}
	if err := os.Rename(draft, filepath.Join(path, ownerFile)); err != nil {
		return tempDir{}, errors.Join(err, t.remove())
	}
	return t, nil
}

func clearStale(base string) {
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), tempPrefix) || !ours(entry) {
			continue
		}
		path := filepath.Join(base, entry.Name())
		if owner, err := lockFile(filepath.Join(path, ownerFile), 0); err == nil {
			_ = tempDir{path: path, owner: owner}.remove()
		}
	}
}

func ours(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}

func lockFile(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}

// remove takes the owner file last, so that the next run finishes an interrupted removal.
func (t tempDir) remove() error {
	defer t.owner.Close()
	entries, _ := os.ReadDir(t.path)
	for _, entry := range entries {
		if entry.Name() == ownerFile {
			continue
		}
		if err := removeTree(filepath.Join(t.path, entry.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(t.path)
}

// removeTree also removes read-only folders, such as a subject's Go module cache.
func removeTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}
