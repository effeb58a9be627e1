package assets

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const platform = runtime.GOOS + "-" + runtime.GOARCH

// A source is one way to obtain some programs.
type source struct {
	name     string
	version  string // part of the cache key, so that a new pin is fetched afresh
	programs []string
	fetch    func(context.Context, *buildDir) error
}

type cache struct {
	root     string
	progress io.Writer
}

func openCache(progress io.Writer) (cache, error) {
	if progress == nil {
		progress = io.Discard
	}
	root := os.Getenv(envCache)
	if root == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return cache{}, fmt.Errorf("no cache folder: %w; set %s", err, envCache)
		}
		root = filepath.Join(base, "kubechurn")
	}
	root, err := filepath.Abs(root)
	return cache{root: root, progress: progress}, err
}

func (c cache) say(format string, args ...any) { fmt.Fprintf(c.progress, format+"\n", args...) }

func (c cache) dir(s source) string {
	return filepath.Join(c.root, s.name+"-"+s.version+"-"+platform)
}

// fill returns the folder with the source's programs, and fetches them if need be. The folder appears by one rename,
// so readers need no lock.
func (c cache) fill(ctx context.Context, s source) (string, error) {
	dir := c.dir(s)
	if checkPrograms(dir, s.programs...) == nil {
		return dir, nil
	}
	lock, err := c.lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if checkPrograms(dir, s.programs...) == nil {
		return dir, nil
	}

	began := time.Now()
	w, err := newBuildDir(dir+".partial", c.say)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(w.dir)
	if err := s.fetch(ctx, w); err != nil {
		return "", err
	}
	for _, program := range s.programs {
		if _, err := w.run(ctx, nil, filepath.Join(w.out, program), "--version"); err != nil {
			return "", err
		}
	}
	if err := os.RemoveAll(dir); err != nil { // an entry that has lost a file
		return "", err
	}
	if err := os.Rename(w.out, dir); err != nil {
		return "", err
	}
	c.say("Cached in %s after %s", dir, time.Since(began).Round(time.Second))
	return dir, nil
}

func (c cache) lock(ctx context.Context, path string) (*flock.Flock, error) {
	if err := os.MkdirAll(c.root, 0o755); err != nil {
		return nil, fmt.Errorf("%w; set %s to a writable folder", err, envCache)
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		c.say("Waiting for another run that is filling %s", c.root)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return lock, nil
}
