// Package assets finds, fetches or builds the control plane's binaries, and caches them.
package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	envAssets = "KUBEBUILDER_ASSETS"
	envSource = "KUBECHURN_ASSETS_SOURCE"
	envCache  = "KUBECHURN_CACHE_DIR"

	apiServer         = "kube-apiserver"
	etcd              = "etcd"
	controllerManager = "kube-controller-manager"
)

// Binaries are the absolute paths of a control plane's programs.
type Binaries struct {
	APIServer, Etcd string
	// Source is "KUBEBUILDER_ASSETS", "setup-envtest", "conda", "release" or "source".
	Source string
}

// Find returns the binaries from the first source that works: KUBEBUILDER_ASSETS, the cache, setup-envtest's store,
// conda-forge, the envtest release, or a build from Go modules. KUBECHURN_ASSETS_SOURCE narrows all but the first to
// one, and KUBECHURN_KUBERNETES_VERSION chooses the version. Slow work is announced on progress, which may be nil.
func Find(ctx context.Context, progress io.Writer) (Binaries, error) {
	wanted, err := wantedVersion()
	if err != nil {
		return Binaries{}, err
	}
	found, err := find(ctx, progress, wanted, []source{condaSource(wanted), releaseSource(wanted, ""), moduleSource(wanted)})
	if err != nil {
		return Binaries{}, err
	}
	// While a subject runs in this process, HOME is a folder of links that may be gone before the servers start.
	dir, err := filepath.EvalSymlinks(filepath.Dir(found.APIServer))
	return binariesIn(dir, found.Source), err
}

func find(ctx context.Context, progress io.Writer, wanted versionChoice, sources []source) (Binaries, error) {
	chosen := os.Getenv(envSource)
	if chosen != "" {
		i := slices.IndexFunc(sources, func(s source) bool { return s.name == chosen })
		if i < 0 {
			return Binaries{}, fmt.Errorf("%s is %q: use conda, release or source, or unset it", envSource, chosen)
		}
		sources = sources[i : i+1]
	}
	if dir := os.Getenv(envAssets); dir != "" {
		return explicit(ctx, dir, wanted)
	}
	cache, err := openCache(progress)
	if err != nil {
		return Binaries{}, err
	}
	for _, s := range sources {
		if dir := cache.dir(s); checkPrograms(dir, s.programs...) == nil {
			return binariesIn(dir, s.name), nil
		}
	}
	tried := []string{envAssets + ": not set", "cache: nothing in " + cache.root}
	if chosen == "" {
		dir, err := newestInStore(wanted)
		if err == nil {
			return binariesIn(dir, "setup-envtest"), nil
		}
		tried = append(tried, "setup-envtest: "+err.Error())
	}
	for _, s := range sources {
		dir, err := cache.fill(ctx, s)
		if err == nil {
			return binariesIn(dir, s.name), nil
		}
		if ctx.Err() != nil {
			return Binaries{}, fmt.Errorf("fetch the control plane: %w", ctx.Err())
		}
		summary, _, _ := strings.Cut(err.Error(), "\n")
		cache.say("Cannot use %s: %s", s.name, summary)
		tried = append(tried, s.name+": "+err.Error())
	}
	return Binaries{}, nothingWorked(tried, chosen)
}

func explicit(ctx context.Context, dir string, wanted versionChoice) (Binaries, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = checkPrograms(dir, apiServer, etcd)
	}
	if err != nil {
		return Binaries{}, fmt.Errorf("%s: %w; point it at a folder with %s and %s, or unset it", envAssets, err, apiServer, etcd)
	}
	if err := wanted.check(ctx, filepath.Join(dir, apiServer)); err != nil {
		return Binaries{}, fmt.Errorf("%s: %w; point it at another version, or unset it", envAssets, err)
	}
	return binariesIn(dir, envAssets), nil
}

func nothingWorked(tried []string, chosen string) error {
	advice := "Set " + envAssets + " to a folder with kube-apiserver and etcd, or fix one of the causes above."
	if chosen != "" {
		advice += " Unset " + envSource + " to try the other sources."
	}
	return errors.New("found no kube-apiserver and etcd. Tried:\n  " + strings.Join(tried, "\n  ") + "\n" + advice)
}

func binariesIn(dir, source string) Binaries {
	return Binaries{APIServer: filepath.Join(dir, apiServer), Etcd: filepath.Join(dir, etcd), Source: source}
}

// checkPrograms returns an error unless dir holds all the programs as executable files.
func checkPrograms(dir string, programs ...string) error {
	for _, program := range programs {
		path := filepath.Join(dir, program)
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || info.Size() == 0 {
			return fmt.Errorf("%s is not an executable file", path)
		}
	}
	return nil
}
