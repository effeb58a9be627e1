package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

const (
	downloadTimeout = 10 * time.Minute

	// downloadCommand, as the first argument, turns the running executable into the downloader.
	downloadCommand = "kubechurn-download-envtest"
)

// controller-runtime's downloader cannot be cancelled, so it runs in a process that can be killed.
func init() {
	if len(os.Args) == 5 && os.Args[1] == downloadCommand {
		if err := download(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

// releaseSource downloads the newest match in the index; an empty indexURL means the official one.
func releaseSource(wanted versionChoice, indexURL string) source {
	// The index has only some patches of each minor version.
	version := wanted.or(minorOf(newestVersion))
	return source{
		name: "release", version: version, programs: []string{apiServer, etcd},
		fetch: func(ctx context.Context, w *buildDir) error {
			w.say("Downloading the envtest release for Kubernetes %s", version)
			self, err := child.Self()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("no download within %s", downloadTimeout))
			defer cancel()
			if output, err := w.run(ctx, nil, self, downloadCommand, version, indexURL, w.dir); err != nil {
				if output != "" {
					return errors.New(strings.TrimSpace(output))
				}
				return err
			}
			return nil
		},
	}
}

// download leaves the programs in dir/out. The downloader is reachable only through Environment.Start, which goes on
// to start a control plane; an unreadable timeout stops it in between.
func download(version, indexURL, dir string) error {
	if err := os.Setenv("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "download only"); err != nil {
		return err
	}
	env := envtest.Environment{
		UseExistingCluster:           new(false),
		DownloadBinaryAssets:         true,
		DownloadBinaryAssetsVersion:  version,
		DownloadBinaryAssetsIndexURL: indexURL,
		BinaryAssetsDirectory:        filepath.Join(dir, "download"),
	}
	_, err := env.Start()
	fetched := env.ControlPlane.GetAPIServer().Path
	if fetched == "" {
		return err
	}
	for _, program := range []string{apiServer, etcd} {
		if err := os.Rename(filepath.Join(filepath.Dir(fetched), program), filepath.Join(dir, "out", program)); err != nil {
			return fmt.Errorf("the archive lacks %s: %w", program, err)
		}
	}
	return nil
}
