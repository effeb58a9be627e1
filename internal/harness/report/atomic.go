package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const temporaryPrefix = ".kubechurn-partial-"

// content writes the body of a file.
type content func(io.Writer) error

func bytesOf(data []byte) content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// write puts a file in place whole or not at all.
func (f *Folder) write(name string, body content) error { return f.place(name, body, false) }

// writeDurably is write that also survives a power cut, at a cost that is too high for every log.
func (f *Folder) writeDurably(name string, body content) error { return f.place(name, body, true) }

func (f *Folder) place(name string, body content, durable bool) error {
	temporary, sum, err := f.writeTemporary(body, durable)
	if err == nil {
		err = f.publish(temporary, name, sum)
	}
	if err != nil {
		_ = f.root.Remove(temporary)
		return fmt.Errorf("write %s: %w", filepath.Join(f.dir, name), withoutTemporaryName(err))
	}
	return nil
}

func (f *Folder) writeTemporary(body content, durable bool) (name, sum string, err error) {
	name = temporaryPrefix + rand.Text()
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return name, "", err
	}
	hash := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, hash), 64<<10)
	err = cmp.Or(body(buffered), buffered.Flush())
	if err == nil && durable {
		err = file.Sync()
	}
	return name, hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, file.Close())
}

// publish gives a finished file its name. Every file goes through here, and none replaces a file of the user's.
func (f *Folder) publish(temporary, name, sum string) error {
	if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.belongsToUser(name) {
		if f.index.matches(name, sum) {
			return f.root.Remove(temporary)
		}
		if err := f.moveAside(name); err != nil {
			return err
		}
	}
	// The file is worth having even if the index cannot be written. Later runs then take it for the user's.
	_ = f.index.record(name, sum)
	return f.root.Rename(temporary, name)
}

// checkWritable tries to write a file, so that a bad folder is reported before a long run. It also removes the partial
// files of a run that was killed.
func (f *Folder) checkWritable() error {
	_, _, probeErr := f.writeTemporary(bytesOf([]byte{'\n'}), false)
	entries, err := fs.ReadDir(f.root.FS(), ".")
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), temporaryPrefix) {
			err = cmp.Or(err, f.root.Remove(entry.Name()))
		}
	}
	return cmp.Or(withoutTemporaryName(probeErr), err)
}

func withoutTemporaryName(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && strings.Contains(pathErr.Path, temporaryPrefix) {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
