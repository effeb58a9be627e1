package subject

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// manifestEntry is one source of objects.
type manifestEntry struct {
	Path      string `file:"path,oneof=source,short" doc:"A file or folder of objects. Files may hold many documents and List kinds. Variables in them are not expanded. A folder's .yaml, .yml and .json files are read in name order, without sub-folders, hidden files or files that hold no objects. A path that yields nothing is an error."`
	Kustomize string `file:"kustomize,oneof=source" doc:"The folder of a kustomization. A remote base is an error."`
	Helm      string `file:"helm,oneof=source" doc:"A chart's folder or archive. Its CRDs are installed too, and of its hooks only those for an install. It sees the control plane's version and kinds, cert-manager, its own CRDs, and those under crds and in earlier entries. Its lookup finds nothing. A values schema that refers to another file is not checked."`

	Release   string         `file:"release" doc:"With helm. Default: the chart's name."`
	Namespace string         `file:"namespace" doc:"Where the objects go that name no namespace, as with kubectl apply -n. With helm, it is also the release's. Default: default."`
	Values    []string       `file:"values,single" doc:"With helm: files of values, of which the last wins."`
	Set       map[string]any `file:"set,free" doc:"With helm: values by their dotted paths, which win over the files. They are read as by --set, or by --set-string if in quotes. yes, no, on and off are booleans."`
}

// manifests reads the entries in order. A chart sees the kinds of the CRDs, and those of the entries before it.
func (r pathReader) manifests(entries []manifestEntry, crds []scenario.Object) (all []scenario.Object, err error) {
	for i := range entries {
		var objects []scenario.Object
		if entries[i].Path != "" {
			objects, err = r.plain(&entries[i])
		} else {
			objects, err = r.rendered(&entries[i], slices.Concat(crds, all))
		}
		if err != nil {
			return nil, err
		}
		if namespace := entries[i].Namespace; namespace != "" {
			render.Place(objects, namespace)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (r pathReader) plain(entry *manifestEntry) (objects []scenario.Object, err error) {
	nodes, err := r.read(&entry.Path, false)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, r.source.Errorf(&entry.Path, "%s holds no Kubernetes objects; sub-folders are not read, and others are listed as {kustomize: PATH} or {helm: PATH}", yamlfile.Quote(entry.Path))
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
	return objects, nil
}

func (r pathReader) rendered(entry *manifestEntry, installed []scenario.Object) (objects []scenario.Object, err error) {
	listed := &entry.Helm
	if entry.Kustomize != "" {
		listed = &entry.Kustomize
	}
	path, _, err := r.locate(listed)
	if err != nil {
		return nil, err
	}
	if entry.Kustomize != "" {
		objects, err = render.Kustomize(path)
	} else {
		release := render.Release{Chart: path, Name: entry.Release, Namespace: entry.Namespace, Set: r.source[&entry.Set], CustomKinds: kinds.DefinedBy(installed)}
		for i := range entry.Values {
			file, _, err := r.locate(&entry.Values[i])
			if err != nil {
				return nil, err
			}
			release.ValueFiles = append(release.ValueFiles, file)
		}
		objects, err = render.Helm(release)
	}
	switch {
	case err != nil:
		return nil, r.source.Errorf(listed, "%s cannot be rendered: %w", yamlfile.Quote(*listed), err)
	case len(objects) == 0:
		return nil, r.source.Errorf(listed, "%s renders no Kubernetes objects", yamlfile.Quote(*listed))
	}
	return objects, nil
}
