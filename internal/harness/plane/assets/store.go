package assets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// newestInStore returns the newest folder that setup-envtest has downloaded, of the wanted version or else of one that
// CI runs.
func newestInStore(wanted versionChoice) (string, error) {
	store, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	if err != nil {
		return "", err
	}
	accepted := []string{string(wanted)}
	if wanted == "" {
		accepted = []string{minorOf(condaVersion), minorOf(newestVersion)}
	}
	entries, _ := os.ReadDir(store) // a missing store is an empty one
	newest, found := version.MustParseGeneric(accepted[0]), ""
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), "-"+platform)
		v, err := version.ParseSemantic(name)
		dir := filepath.Join(store, entry.Name())
		isAccepted := slices.ContainsFunc(accepted, func(a string) bool { return versionChoice(a).allows(name) })
		if ours && err == nil && isAccepted && v.AtLeast(newest) && checkPrograms(dir, apiServer, etcd) == nil {
			newest, found = v, dir
		}
	}
	if found == "" {
		return "", fmt.Errorf("no version %s in %s", strings.Join(accepted, " or "), store)
	}
	return found, nil
}
