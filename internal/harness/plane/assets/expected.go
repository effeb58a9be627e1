package assets

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ExpectedVersion returns the Kubernetes version that Find will give, such as "1.34.3" or "1.37", and fetches nothing.
// Until the binaries are on this machine, it is that of the first source that has a chance to work.
func ExpectedVersion(ctx context.Context) (string, error) {
	wanted, err := wantedVersion()
	if err != nil {
		return "", err
	}
	sources := []source{condaSource(wanted), releaseSource(wanted, ""), moduleSource(wanted)}
	if i := slices.IndexFunc(sources, func(s source) bool { return s.name == os.Getenv(envSource) }); i >= 0 {
		sources = sources[i : i+1]
	}
	if dir := localFolder(wanted, sources); dir != "" {
		output, _ := exec.CommandContext(ctx, filepath.Join(dir, apiServer), "--version").Output()
		if match := printedVersion.FindStringSubmatch(string(output)); match != nil {
			return match[1], nil
		}
	}
	// conda-forge has no Kubernetes servers for these two platforms.
	if _, err := condaTool(); len(sources) > 1 && (err != nil || platform == "linux-arm64" || platform == "darwin-amd64") {
		sources = sources[1:]
	}
	version, _, _ := strings.Cut(sources[0].version, "-")
	return version, nil
}

// localFolder returns the folder that Find would use without fetching anything, or "".
func localFolder(wanted versionChoice, sources []source) string {
	if dir := os.Getenv(envAssets); dir != "" {
		dir, _ = filepath.Abs(dir)
		return dir
	}
	if cache, err := openCache(nil); err == nil {
		for _, s := range sources {
			if dir := cache.dir(s); checkPrograms(dir, s.programs...) == nil {
				return dir
			}
		}
	}
	if os.Getenv(envSource) != "" {
		return ""
	}
	dir, _ := newestInStore(wanted)
	return dir
}
