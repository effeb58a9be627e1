package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// source is a kustomization, a chart or a folder of objects, from which a project may be deployed.
type source struct {
	// dir is the project's folder, and folder is the source's within it.
	dir, folder string
	rank        int
	// name is the chart's, or else the folder's.
	name      string
	namespace string
	// set holds a chart's values that differ from its defaults.
	set map[string]any

	objects []scenario.Object
	remarks remarks
}

// The ranks of sources, from the most preferred.
const (
	defaultKustomization = iota
	chart
	otherKustomization
	plainFolder
)

// manifestFolders are the usual names for a folder of plain objects.
var manifestFolders = []string{"deploy", "deployment", "deployments", "manifests", "config", "install", "kubernetes", "k8s"}

func sourcesIn(dir string) (sources []*source) {
	for _, folder := range folders(dir, manifestDepth) {
		s := &source{dir: dir, folder: folder, name: filepath.Base(folder), set: map[string]any{}}
		switch {
		case has(s.path(), "Chart.yaml"):
			s.rank, s.name = chart, firstDocument(s.path(), "Chart.yaml").TextAt("name")
			s.namespace = strings.ToLower(s.name) + "-system"
		case has(s.path(), "kustomization.yaml") || has(s.path(), "kustomization.yml"):
			if s.rank = otherKustomization; strings.HasPrefix(s.name, "default") {
				s.rank = defaultKustomization
			}
		case slices.Contains(manifestFolders, s.name):
			s.rank = plainFolder
		default:
			continue
		}
		sources = append(sources, s)
	}
	return sources
}

// firstDocument returns an empty node for a file that cannot be read.
func firstDocument(dir, file string) *yamlfile.Node {
	data, _ := yamlfile.ReadFile(filepath.Join(dir, file), yamlfile.MaxFileSize)
	documents, _ := yamlfile.Documents(file, data)
	return append(documents, &yamlfile.Node{})[0]
}

func (s *source) path() string { return filepath.Join(s.dir, s.folder) }

// entry is how a subject file lists it.
func (s *source) entry() string {
	key := "kustomize"
	switch {
	case s.rank == chart:
		key = "helm"
	case s.rank == plainFolder && s.namespace == "":
		return yamlfile.Inline(s.folder)
	case s.rank == plainFolder:
		key = "path"
	}
	entry := "{" + key + ": " + yamlfile.Inline(s.folder)
	if s.namespace != "" {
		entry += ", namespace: " + yamlfile.Inline(s.namespace)
	}
	if len(s.set) > 0 {
		entry += ", set: " + yamlfile.Inline(s.set)
	}
	return entry + "}"
}

// load fills in the objects.
func (s *source) load() (err error) {
	switch s.rank {
	case chart:
		return s.loadChart()
	case plainFolder:
		for _, n := range objectsIn(s.dir, s.folder) {
			object, err := n.Object()
			if err = cmp.Or(err, n.CheckObject(n.TextAt("metadata", "generateName") == "")); err != nil {
				s.objects = nil
				return err
			}
			s.objects = append(s.objects, object)
		}
	default:
		s.objects, err = render.Kustomize(s.path())
	}
	s.inferNamespace()
	return err
}

func (s *source) holds(kind string) bool {
	return slices.ContainsFunc(s.objects, func(o scenario.Object) bool { return o["kind"] == kind })
}

func (s *source) workloads() []*subject.Workload {
	workloads, _ := subject.Workloads(s.objects)
	return workloads
}
