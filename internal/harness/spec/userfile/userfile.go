// Package userfile changes a file that belongs to the user, without losing anything that is in it.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// maxAttempts is how often Update starts over because somebody else has saved the file.
const maxAttempts = 5

var errChanged = errors.New("another program keeps changing it")

// Update replaces a file's content with what edit makes of it. The file is either replaced whole or left as it is, also
// when the disk is full. It keeps its mode, and a symbolic link to it stays a link.
//
// If the file is saved while edit runs, edit is called again with the new content. An error of edit is returned as it is.
func Update(path string, edit func(content []byte) ([]byte, error)) error {
	for attempt := 1; ; attempt++ {
		before, err := read(path)
		if err != nil {
			return err
		}
		after, err := edit(bytes.Clone(before))
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		err = replace(path, before, after)
		if err == nil {
			return nil
		}
		if !errors.Is(err, errChanged) || attempt == maxAttempts {
			return fmt.Errorf("%s was left as it is: %w", path, err)
		}
	}
}

// read opens the file for writing too, because a rename would otherwise replace one that the user has made read-only.
func read(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// replace puts after in place of the file, if that still holds before.
func replace(path string, before, after []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if info, err := os.Stat(target); err == nil {
		// Keep the file's owner. That only works for root, but root, as in a container, is also the one who would
		// otherwise take the file over.
		owner := info.Sys().(*syscall.Stat_t)
		_ = pending.Chown(int(owner.Uid), int(owner.Gid))
	}
	if _, err := pending.Write(after); err != nil {
		return err
	}
	// Syncing is slow, so it comes before the last look at the file.
	if err := pending.Sync(); err != nil {
		return err
	}
	now, err := read(target)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, before) {
		return errChanged
	}
	return pending.CloseAtomicallyReplace()
}
