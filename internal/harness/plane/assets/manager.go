package assets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const kubernetesReleases = "https://dl.k8s.io/release"

// ControllerManager returns the path of a kube-controller-manager for the API server. That is the one in the same
// folder, or else one of the same version from the same source. The error says why there is none.
func (b Binaries) ControllerManager(ctx context.Context, progress io.Writer) (path string, err error) {
	dir := filepath.Dir(b.APIServer)
	if checkPrograms(dir, controllerManager) == nil {
		return filepath.Join(dir, controllerManager), nil
	}
	if b.Source == envAssets {
		return "", fmt.Errorf("%s has no %s: put one in %s, or unset the variable", envAssets, controllerManager, dir)
	}
	output, _ := exec.CommandContext(ctx, b.APIServer, "--version").Output()
	match := printedVersion.FindStringSubmatch(string(output))
	if match == nil {
		return "", fmt.Errorf("%s does not tell its version, so no %s can be chosen for it", b.APIServer, controllerManager)
	}
	cache, err := openCache(progress)
	if err == nil {
		dir, err = cache.fill(ctx, managerSource(b.Source, match[1], kubernetesReleases))
	}
	if err != nil {
		return "", fmt.Errorf("%s %s could not be fetched: %w", controllerManager, match[1], err)
	}
	// As in Find, HOME may be a folder of links that does not last.
	return filepath.EvalSymlinks(filepath.Join(dir, controllerManager))
}

// managerSource has a cache entry of its own, so that a control plane is still usable if this one cannot be filled.
func managerSource(from, version, releases string) source {
	return source{
		name: from + "-controller-manager", version: version, programs: []string{controllerManager},
		fetch: func(ctx context.Context, w *buildDir) error {
			switch from {
			case "conda":
				return installFromConda(ctx, w, controllerManager, version)
			case "source":
				return buildKubernetes(ctx, w, controllerManager, version)
			}
			return downloadManager(ctx, w, releases, version)
		},
	}
}

// downloadManager takes the program from Kubernetes' own release, since the envtest archive lacks it.
func downloadManager(ctx context.Context, w *buildDir, releases, version string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("it is released only for Linux: set %s to conda or source", envSource)
	}
	w.say("Downloading %s %s", controllerManager, version)
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", releases, version, runtime.GOARCH, controllerManager)
	published, err := get(ctx, url+".sha256")
	if err != nil {
		return err
	}
	program, err := get(ctx, url)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(program); !strings.HasPrefix(string(published), hex.EncodeToString(sum[:])) {
		return errors.New("the download does not have the published checksum")
	}
	return os.WriteFile(filepath.Join(w.out, controllerManager), program, 0o755)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
