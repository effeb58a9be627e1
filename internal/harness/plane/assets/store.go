package assets

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// oldestInStore keeps a download forgotten long ago from being picked up. It yields to a wish.
const oldestInStore = "1.34.0"

// newestInStore returns the newest usable folder that setup-envtest has downloaded.
func newestInStore(wished wish) (string, error) {
	store, err := envtest.SetupEnvtestDefaultBinaryAssetsDirectory()
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(store) // a missing store is an empty one
	newest, found := version.MustParseGeneric(wished.or(oldestInStore)), ""
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), "-"+platform)
		v, err := version.ParseSemantic(name)
		dir := filepath.Join(store, entry.Name())
		if ours && err == nil && wished.allows(name) && v.AtLeast(newest) && holds(dir, apiServer, etcd) == nil {
			newest, found = v, dir
		}
	}
	if found == "" {
		return "", fmt.Errorf("no version %s in %s", wished.or(oldestInStore+" or later"), store)
	}
	return found, nil
}
