package child

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// podRoot is a root folder in memory, made of the host's entries and a Pod's mounts. No mount point that the host
// lacks is ever made on the host.
type podRoot struct {
	rootDir string
	mounts  []Mount
}

func changeRoot(pod *Pod) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	if err := unix.Mount("tmpfs", pod.RootDir, "tmpfs", 0, "mode=755"); err != nil {
		return os.NewSyscallError("mount", err)
	}
	// Otherwise, binding the host folder that holds RootDir would copy the new root into itself.
	if err := unix.Mount("", pod.RootDir, "", unix.MS_UNBINDABLE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	root := &podRoot{rootDir: pod.RootDir}
	for _, m := range outerFirst(pod.Mounts) {
		m.Target = root.resolve(m.Target)
		root.mounts = append(root.mounts, m)
	}
	root.mounts = outerFirst(root.mounts)
	if err := cmp.Or(root.mirror("/"), root.addMounts()); err != nil {
		return err
	}
	return os.NewSyscallError("pivot_root", cmp.Or(unix.Chdir(pod.RootDir), unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/")))
}

func outerFirst(mounts []Mount) []Mount {
	return slices.SortedStableFunc(slices.Values(mounts), func(a, b Mount) int { return len(a.Target) - len(b.Target) })
}

// resolve follows the host's links, as that from /var/run to /run, for as long as the path is not within a mount.
func (r *podRoot) resolve(target string) string {
	path := "/"
	for name := range strings.SplitSeq(filepath.Clean("/"+target), "/") {
		isHosts := r.around(path) == nil
		path = filepath.Join(path, name)
		if linked, err := filepath.EvalSymlinks(path); err == nil && isHosts {
			path = linked
		}
	}
	return path
}

// around returns the innermost mount at or above the path.
func (r *podRoot) around(path string) *Mount {
	for i, m := range slices.Backward(r.mounts) {
		if Within(path, m.Target) {
			return &r.mounts[i]
		}
	}
	return nil
}

// mirror binds the entries of a host folder into the root, read-only. A subfolder that lacks a needed mount point is
// rebuilt in memory in the same way, so that the point can be made there.
func (r *podRoot) mirror(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case slices.ContainsFunc(r.mounts, func(m Mount) bool { return m.Target == path }):
		case entry.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(path)
			err = os.Symlink(target, r.rootDir+path)
		case entry.IsDir() && r.lacksMountPoint(path):
			err = cmp.Or(os.Mkdir(r.rootDir+path, 0o755), r.mirror(path))
		case entry.IsDir() || entry.Type().IsRegular():
			if err = r.bind(path, path, true); err == nil && path != "/proc" {
				err = r.protect(path, unix.AT_RECURSIVE)
			}
		}
		// An entry may have gone meanwhile.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (r *podRoot) lacksMountPoint(dir string) bool {
	return slices.ContainsFunc(r.mounts, func(m Mount) bool {
		_, err := os.Stat(m.Target)
		return err != nil && Within(m.Target, dir) && r.around(filepath.Dir(m.Target)) == nil
	})
}

// addMounts binds the Pod's mounts. It makes them read-only only at the end, since one may hold another's mount point.
func (r *podRoot) addMounts() error {
	for _, m := range r.mounts {
		outer := r.around(filepath.Dir(m.Target))
		if err := r.bind(m.Source, m.Target, outer == nil || outer.Scratch); err != nil {
			return err
		}
	}
	for _, m := range r.mounts {
		if m.ReadOnly {
			if err := r.protect(m.Target, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *podRoot) bind(source, target string, mayMakePoint bool) error {
	info, err := os.Stat(source)
	point := r.rootDir + target
	if _, lacks := os.Stat(point); err == nil && lacks != nil && mayMakePoint {
		if info.IsDir() {
			err = os.MkdirAll(point, 0o755)
		} else {
			err = cmp.Or(os.MkdirAll(filepath.Dir(point), 0o755), os.WriteFile(point, nil, 0o644))
		}
	}
	if err == nil {
		err = unix.Mount(source, point, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err != nil {
		return fmt.Errorf("mount %s: %w", target, err)
	}
	return nil
}

func (r *podRoot) protect(target string, flags uint) error {
	if err := unix.MountSetattr(unix.AT_FDCWD, r.rootDir+target, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("make %s read-only: %w", target, err)
	}
	return nil
}
