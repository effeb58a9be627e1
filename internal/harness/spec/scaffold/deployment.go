package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// source is a kustomization, a chart or a folder of objects, from which a project may be deployed.
type source struct {
	// entry is how a subject file lists it.
	entry   string
	path    string
	rank    int
	objects func() ([]scenario.Object, error)
}

// The ranks of sources. The source with the lowest rank that holds a workload is used.
const (
	defaultKustomization = iota
	chart
	otherKustomization
	plainFolder
)

const deepest = 3

// folders lists the project's folders that may hold manifests or programs, relative to dir.
func folders(dir string) (found []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		isForeign := slices.Contains([]string{"vendor", "node_modules", "test", "testdata", "examples", "docs", "hack"}, entry.Name()) || entry.Name()[0] == '.'
		if relative != "." && (isForeign || strings.Count(relative, "/") >= deepest) {
			return fs.SkipDir
		}
		found = append(found, relative)
		return nil
	})
	return found
}

func sourcesIn(dir string) (sources []source) {
	for _, folder := range folders(dir) {
		path := filepath.Join(dir, folder)
		switch {
		case has(path, "Chart.yaml"):
			namespace := strings.ToLower(chartName(path)) + "-system"
			sources = append(sources, source{fmt.Sprintf("{helm: %s, namespace: %s}", yamlfile.Inline(folder), yamlfile.Inline(namespace)), folder, chart, func() ([]scenario.Object, error) {
				return render.Helm(render.Release{Chart: path, Namespace: namespace})
			}})
		case has(path, "kustomization.yaml") || has(path, "kustomization.yml"):
			rank := otherKustomization
			if strings.HasPrefix(filepath.Base(folder), "default") {
				rank = defaultKustomization
			}
			sources = append(sources, source{"{kustomize: " + yamlfile.Inline(folder) + "}", folder, rank, func() ([]scenario.Object, error) { return render.Kustomize(path) }})
		case folder == "deploy" || folder == "manifests":
			sources = append(sources, source{folder, folder, plainFolder, func() (objects []scenario.Object, _ error) {
				for _, n := range objectsIn(dir, folder) {
					object, _ := n.Object()
					objects = append(objects, object)
				}
				return objects, nil
			}})
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return a.rank - b.rank })
	return sources
}

func chartName(path string) string {
	data, _ := yamlfile.ReadFile(filepath.Join(path, "Chart.yaml"), yamlfile.MaxFileSize)
	if documents, _ := yamlfile.Documents("", data); len(documents) > 0 {
		return documents[0].TextAt("name")
	}
	return ""
}

// readDeployment fills in the process from the first source that holds a workload and its RBAC, and reports whether one does.
func (p *project) readDeployment(dir string) bool {
	for _, s := range sourcesIn(dir) {
		objects, err := s.objects()
		if err != nil && s.rank <= chart {
			p.Unrendered = append(p.Unrendered, s.path+": "+strings.Join(strings.Fields(err.Error()), " "))
		}
		workloads, _ := subject.Workloads(objects)
		// A base, such as config/manager, is only part of a deployment.
		isWhole := s.rank <= chart || slices.ContainsFunc(objects, func(o scenario.Object) bool { return o["kind"] == "ClusterRoleBinding" || o["kind"] == "RoleBinding" })
		if len(workloads) == 0 || !isWhole {
			continue
		}
		p.Manifests = s.entry
		if slices.ContainsFunc(objects, func(o scenario.Object) bool { return o["kind"] == "CustomResourceDefinition" }) {
			p.CRDs = ""
		}
		p.readWorkload(dir, likeliest(workloads, func(w *subject.Workload) string { return w.Name }), objects)
		return true
	}
	return false
}

// likeliest picks what is named most like a controller.
func likeliest[T any](candidates []T, nameOf func(T) string) T {
	words := []string{"controller-manager", "controller", "manager", "operator", ""}
	rank := func(candidate T) int {
		return slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(nameOf(candidate), word) })
	}
	return slices.MinFunc(candidates, func(a, b T) int { return rank(a) - rank(b) })
}

func (p *project) readWorkload(dir string, w *subject.Workload, objects []scenario.Object) {
	for _, c := range w.Template.Spec.Containers {
		// Older projects put a proxy for their metrics first.
		if c.Name == "manager" && w.Container.Name != c.Name {
			w.Container, p.Container = c, c.Name
		}
	}
	program := w.Container.Name
	if command := w.Container.Command; len(command) > 0 {
		program = filepath.Base(command[0])
		// A subject file's command stands for all of the container's.
		for _, word := range command[1:] {
			p.Command = append(p.Command, strings.ReplaceAll(word, "$(", "$$("))
		}
	}
	p.Workload, p.MainPackage = w.ID(), mainPackage(dir, program, w.Name)
	p.readEndpoints(w, flagsIn(dir, p.MainPackage))
	p.readScope(w, objects)
}

var (
	metricsFlag = regexp.MustCompile(`-[\w-]*metrics[\w-]*(?:addr|address|port)[= ](?:\S*:)?(\d+)`)
	pprofFlag   = regexp.MustCompile(`-[\w-]*pprof[\w-]*(?:addr|address|port)[= ](?:\S*:)?(\d+)`)
)

// readEndpoints passes only flags that the program defines, since an unknown one would stop it.
func (p *project) readEndpoints(w *subject.Workload, defines func(flag string) bool) {
	line := strings.Join(slices.Concat(w.Container.Command, w.Container.Args), " ")
	portIn := func(flag *regexp.Regexp) string {
		if match := flag.FindStringSubmatch(line); match != nil && match[1] != "0" {
			return match[1]
		}
		return ""
	}
	metrics, pprof := portIn(metricsFlag), portIn(pprofFlag)
	for _, port := range w.Container.Ports {
		if strings.Contains(port.Name, "metrics") {
			metrics = cmp.Or(metrics, fmt.Sprint(port.ContainerPort))
		}
	}
	if pprof == "" && defines("pprof-bind-address") && !strings.Contains(line, "pprof-bind-address") {
		p.Command, pprof = append(p.Command, "--pprof-bind-address=127.0.0.1:6060"), "6060"
	}
	if pprof != "" {
		p.Pprof = "http://127.0.0.1:" + pprof
	}
	if metrics == "" || strings.Contains(line, "metrics-secure") && !strings.Contains(line, "metrics-secure=false") {
		return
	}
	if p.Metrics = "http://127.0.0.1:" + metrics + "/metrics"; defines("metrics-secure") && !strings.Contains(line, "metrics-secure") {
		// Turn off authentication for the metrics, since the manager's own ServiceAccount may not be allowed to read
		// them.
		p.Command = append(p.Command, "--metrics-secure=false")
	}
}
