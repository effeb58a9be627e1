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

func (r pathReader) crds(paths []*string) ([]scenario.Object, error) {
	set := crdSet{index: map[string]int{}}
	for _, listed := range paths {
		nodes, err := r.read(listed, true)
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
			return nil, r.source.Errorf(listed, "%s holds no CustomResourceDefinition with a spec.group; other objects go under manifests", yamlfile.Quote(*listed))
		}
	}
	return set.objects, nil
}

// read returns the objects at one listed path.
func (r pathReader) read(listed *string, subfolders bool) ([]*yamlfile.Node, error) {
	path, isFolder, err := r.locate(listed)
	switch {
	case err != nil:
		return nil, err
	case isFolder:
		return yamlfile.ObjectsInFolder(path, subfolders)
	}
	return yamlfile.ObjectsInFile(path)
}

func (r pathReader) locate(listed *string) (path string, isFolder bool, err error) {
	if path, err = vars.Expand(*listed, vars.LookupEnv); err != nil {
		return "", false, r.source.Errorf(listed, "%w", err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, r.source.Errorf(listed, "%q does not exist%s", path, nearbyFile(path))
	case err != nil:
		return "", false, r.source.Errorf(listed, "%w", err)
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", false, r.source.Errorf(listed, "%q is neither a file nor a folder", path)
	}
	return path, info.IsDir(), nil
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
	var listed []*string
	for _, path := range paths {
		listed, source[&path] = append(listed, &path), yamlfile.Encode(listName, path)
	}
	return pathReader{source: source}.crds(listed)
}
