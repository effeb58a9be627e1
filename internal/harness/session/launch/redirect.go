package launch

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

// A subject that runs in this process may ignore the config that it is given, and load one as its main function does.
// So while one runs, every usual way of finding a cluster is redirected to its proxy, and away from the user's cluster.
var redirection struct {
	sync.Mutex
	// configs has an entry for each subject that is running.
	configs []*clientcmdapi.Config
	// file is the kubeconfig that all loaders are pointed at.
	file string
	undo []func()
}

// ambiguous is written while several subjects run. It fails to load, and the loader's error quotes the name of the
// missing context, which tells the user why.
var ambiguous = clientcmdapi.Config{CurrentContext: "kubechurn runs several subjects in this process, so each must use the config that it is given"}

// redirect makes the usual kubeconfig loaders find this config, until release is called.
func redirect(config clientcmdapi.Config) (release func(), err error) {
	r := &redirection
	r.Lock()
	defer r.Unlock()
	if len(r.configs) == 0 {
		err = beginRedirection()
	}
	r.configs = append(r.configs, &config)
	withdraw := func() {
		r.configs = slices.DeleteFunc(r.configs, func(other *clientcmdapi.Config) bool { return other == &config })
		if len(r.configs) > 0 {
			_ = writeRedirection() // The old content leads to no real cluster either.
			return
		}
		for _, undo := range slices.Backward(r.undo) {
			undo()
		}
		r.undo = nil
	}
	if err == nil {
		err = writeRedirection()
	}
	if err != nil {
		withdraw()
		return nil, err
	}
	return func() {
		r.Lock()
		defer r.Unlock()
		withdraw()
	}, nil
}

// writeRedirection replaces the kubeconfig atomically. If it were empty for a moment, a loader would fall back to its
// defaults.
func writeRedirection() error {
	config, draft := ambiguous, redirection.file+".new"
	if len(redirection.configs) == 1 {
		config = *redirection.configs[0]
	}
	if err := clientcmd.WriteToFile(config, draft); err != nil {
		return err
	}
	return os.Rename(draft, redirection.file)
}

func beginRedirection() error {
	home, remove, err := cluster.TempDir("home")
	if err != nil {
		return err
	}
	r := &redirection
	r.file, r.undo = filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName), []func(){remove}
	// The new home links to everything in the old one except .kube, so the rest of the test binary keeps its caches and
	// settings.
	if cache, err := os.UserCacheDir(); err == nil {
		setVariable("XDG_CACHE_HOME", cache)
	}
	entries, _ := os.ReadDir(os.Getenv("HOME"))
	for _, entry := range entries {
		if name := entry.Name(); name != clientcmd.RecommendedHomeDir {
			err = errors.Join(err, os.Symlink(filepath.Join(os.Getenv("HOME"), name), filepath.Join(home, name)))
		}
	}
	setVariable("HOME", home)
	setVariable(clientcmd.RecommendedConfigPathEnvVar, r.file)
	// Unset these, so that no loader finds the cluster in which kubechurn itself may be running.
	setVariable("KUBERNETES_SERVICE_HOST", "")
	setVariable("KUBERNETES_SERVICE_PORT", "")
	setVariable("KUBERNETES_MASTER", "")

	// client-go worked these out from HOME when the program started.
	oldDir, oldFile := clientcmd.RecommendedConfigDir, clientcmd.RecommendedHomeFile
	clientcmd.RecommendedConfigDir, clientcmd.RecommendedHomeFile = filepath.Dir(r.file), r.file
	r.undo = append(r.undo, func() { clientcmd.RecommendedConfigDir, clientcmd.RecommendedHomeFile = oldDir, oldFile })

	// controller-runtime adds this flag to every program, and prefers it to the variable.
	if option := flag.Lookup(clientcmd.RecommendedConfigPathFlag); option != nil && option.Value.String() != "" {
		old := option.Value.String()
		err = errors.Join(err, option.Value.Set(r.file))
		r.undo = append(r.undo, func() { _ = option.Value.Set(old) })
	}
	return err
}

// setVariable sets a variable, or with "" unsets it, until the redirection ends.
func setVariable(name, value string) {
	assign := func(value string, isSet bool) {
		if isSet {
			_ = os.Setenv(name, value)
		} else {
			_ = os.Unsetenv(name)
		}
	}
	old, wasSet := os.LookupEnv(name)
	redirection.undo = append(redirection.undo, func() { assign(old, wasSet) })
	assign(value, value != "")
}
