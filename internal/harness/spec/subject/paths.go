package subject

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// pathReader reads the files and folders that a subject file lists.
type pathReader struct {
	dir    string
	source yamlfile.Source
}

func (r pathReader) manifests(paths []string) ([]scenario.Object, error) {
	var objects []scenario.Object
	for i := range paths {
		nodes, err := r.read(&paths[i], false)
		if err != nil {
			return nil, err
		}
		if len(nodes) == 0 {
			return nil, r.source.Errorf(&paths[i], "%s holds no Kubernetes objects; sub-folders are not read, and kustomize and helm sources must be rendered first", yamlfile.Quote(paths[i]))
		}
		for _, n := range nodes {
			if err := n.CheckObject(n.TextAt("metadata", "generateName") == ""); err != nil {
				return nil, err
			}
			object, err := n.Object()
			if err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (r pathReader) crds(paths []string) ([]scenario.Object, error) {
	set := crdSet{index: map[string]int{}}
	for i := range paths {
		nodes, err := r.read(&paths[i], true)
		if err != nil {
			return nil, err
		}
		found := false
		for _, n := range nodes {
			if !isCRD(n) {
				continue
			}
			found = true
			if err := set.add(n); err != nil {
				return nil, err
			}
		}
		if !found {
			return nil, r.source.Errorf(&paths[i], "%s holds no CustomResourceDefinition with a spec.group; other objects go under manifests", yamlfile.Quote(paths[i]))
		}
	}
	return set.objects, nil
}

// read returns the objects at one listed path.
func (r pathReader) read(listed *string, subfolders bool) ([]*yamlfile.Node, error) {
	path, err := vars.Expand(*listed, vars.LookupEnv)
	if err != nil {
		return nil, r.source.Errorf(listed, "%w", err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, r.source.Errorf(listed, "%q does not exist%s", path, nearbyFile(path))
	case err != nil:
		return nil, r.source.Errorf(listed, "%w", err)
	case info.IsDir():
		return yamlfile.ObjectsInFolder(path, subfolders)
	case !info.Mode().IsRegular():
		return nil, r.source.Errorf(listed, "%q is neither a file nor a folder", path)
	}
	return yamlfile.ObjectsInFile(path)
}

func nearbyFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if near := yamlfile.Nearest(filepath.Base(path), names); near != "" {
		return "; did you mean " + yamlfile.Quote(near) + "?"
	}
	return "; paths are relative to the subject file"
}

// isCRD tells a CustomResourceDefinition from other objects, and from a kustomize patch of one.
func isCRD(n *yamlfile.Node) bool {
	return n.TextAt("kind") == "CustomResourceDefinition" && n.TextAt("spec", "group") != ""
}

// crdSet holds each CRD once, though several of the listed paths may lead to it.
type crdSet struct {
	objects []scenario.Object
	nodes   []*yamlfile.Node
	index   map[string]int
}

func (s *crdSet) add(n *yamlfile.Node) error {
	const apiVersion = "apiextensions.k8s.io/v1"
	if err := n.CheckObject(true); err != nil {
		return err
	}
	name := n.TextAt("metadata", "name")
	switch {
	case n.TextAt("apiVersion") != apiVersion:
		return n.Get("apiVersion").Errorf("the CRD %s must be %s, the only version that Kubernetes serves", yamlfile.Quote(name), apiVersion)
	case n.Get("spec", "names") == nil || n.Get("spec", "versions") == nil:
		return n.Get("spec").Errorf("the CRD %s needs spec.names and spec.versions", yamlfile.Quote(name))
	}
	object, err := n.Object()
	if err != nil {
		return err
	}
	if i, seen := s.index[name]; seen {
		if !reflect.DeepEqual(s.objects[i], object) {
			return n.Errorf("the CRD %s is defined differently at %s:%d", yamlfile.Quote(name), s.nodes[i].File, s.nodes[i].Line)
		}
		return nil
	}
	s.index[name] = len(s.objects)
	s.objects, s.nodes = append(s.objects, object), append(s.nodes, n)
	return nil
}

// LoadCRDs reads files and folders of CRDs as a subject file's crds does. Errors name the list by listName.
func LoadCRDs(listName string, paths []string) ([]scenario.Object, error) {
	source := yamlfile.Source{}
	for i := range paths {
		source[&paths[i]] = yamlfile.Encode(listName, paths[i])
	}
	return pathReader{source: source}.crds(paths)
}
