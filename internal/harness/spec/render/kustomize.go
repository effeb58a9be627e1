package render

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Kustomize builds a folder, or the folder of a kustomization file.
func Kustomize(path string) ([]map[string]any, error) {
	if isKustomization(path) {
		path = filepath.Dir(path)
	}
	return job{Kustomization: path, CPUTime: maxCPUTime}.run()
}

func build(path string) ([]map[string]any, error) {
	files := &localFiles{FileSystem: filesys.MakeFsOnDisk()}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, path)
	if err != nil {
		return nil, cmp.Or(files.refusal, err)
	}
	text, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	objects, err := objectsIn(text)
	return contents(objects), err
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// localFiles withholds any file that would send kustomize to the network, or whose aliases would fill the memory.
// kustomize has no switch for either.
type localFiles struct {
	filesys.FileSystem
	// refusal is kept because kustomize reports a file that it cannot read as missing.
	refusal error
}

func (f *localFiles) ReadFile(path string) ([]byte, error) {
	data, err := f.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Leave any other error to kustomize, since the file may not be meant as YAML at all.
	if _, err := yamlfile.Documents(path, data); errors.Is(err, yamlfile.ErrAliases) {
		f.refusal = err
		return nil, f.refusal
	}
	if remote := remoteIn(string(data), isKustomization(path)); remote != nil {
		f.refusal = yamlfile.Errorf(path, remote.Line, "%s is not on this machine, and nothing is fetched: copy it into the project", yamlfile.Quote(remote.Value))
		return nil, f.refusal
	}
	return data, nil
}

var (
	remoteAddress = regexp.MustCompile(`(?i)^([\w.-]+=)?(\w+://|git::|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)
	pathKeys      = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath",
	}
)

// remoteIn looks through a kustomization, or the settings of kustomize's own plugins. kustomize reports bad YAML.
func remoteIn(text string, isKustomization bool) *yaml.Node {
	documents, _ := kio.FromBytes([]byte(text))
	for _, document := range documents {
		// A JSON patch is a list, and GetApiVersion panics on anything but a map.
		if document.YNode().Kind != yaml.MappingNode {
			continue
		}
		if isKustomization || document.GetApiVersion() == konfig.BuiltinPluginApiVersion {
			if remote := remoteUnder(document.YNode(), false); remote != nil {
				return remote
			}
		}
	}
	return nil
}

func remoteUnder(n *yaml.Node, isPath bool) *yaml.Node {
	if isPath && n.Kind == yaml.ScalarNode {
		if remoteAddress.MatchString(n.Value) {
			return n
		}
		// A plugin's settings may stand in place of their path.
		remote := remoteIn(n.Value, false)
		if remote != nil {
			remote.Line = n.Line
		}
		return remote
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode {
			key := strings.ToLower(n.Content[i-i%2].Value)
			if isPath = slices.Contains(pathKeys, key); i%2 == 0 || strings.HasSuffix(key, "annotations") {
				continue
			}
		}
		if remote := remoteUnder(child, isPath); remote != nil {
			return remote
		}
	}
	return nil
}
