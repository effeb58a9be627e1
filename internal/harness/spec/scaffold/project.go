package scaffold

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Where kubebuilder keeps things.
const (
	crdDir     = "config/crd/bases"
	rbacDir    = "config/rbac"
	samplesDir = "config/samples"
)

// project is what the template fills in. It comments out a key whose value was not found.
type project struct {
	Name        string
	Kubebuilder bool

	CRDs, ServiceAccount string
	// Manifests are entries as the file has them, and Remarks are about them and the CRDs.
	Manifests []string
	Remarks   remarks
	// ForeignKinds are those of other projects that a controller watches. Its manager stops without their CRDs.
	ForeignKinds []string

	// Processes holds one without a workload if no workload was found.
	Processes []*process
	// Grants are the extra RBAC objects for a manager that must watch more namespaces than its manifests allow.
	Grants []scenario.Object

	builds []*Build

	Probe         string
	Input, Result scenario.Object
}

// inspect takes what it can from the project, and passes over the parts that are missing or unreadable.
func inspect(dir string) project {
	p := project{Name: "my-controller"}
	if abs, err := filepath.Abs(dir); err == nil {
		p.Name = scenario.NameOfFile(abs + ".yaml")
	}
	p.readProjectFile(filepath.Join(dir, "PROJECT"))
	crds := objectsIn(dir, crdDir)
	if len(crds) > 0 {
		p.CRDs = crdDir
	}
	if code := readCodebase(dir, p.Name); !p.readDeployment(code) {
		p.readMain(code)
		p.readRBAC(objectsIn(dir, rbacDir))
	}
	p.readSamples(objectsIn(dir, samplesDir), crds)
	return p
}

func objectsIn(dir, folder string) []*yamlfile.Node {
	objects, _ := yamlfile.ObjectsInFolder(filepath.Join(dir, folder), false)
	return objects
}

func (p *project) readProjectFile(path string) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return
	}
	p.Kubebuilder = true
	if documents, _ := yamlfile.Documents(path, data); len(documents) > 0 {
		if name := documents[0].TextAt("projectName"); scenario.CheckName(name) == nil {
			p.Name = name
		}
		if resources := documents[0].Get("resources"); resources != nil {
			for _, r := range resources.Children {
				kind := strings.Trim(r.TextAt("kind")+"."+r.TextAt("group")+"."+r.TextAt("domain"), ".")
				if r.TextAt("external") == "true" && (r.TextAt("controller") == "true" || r.Get("controllers") != nil) {
					p.ForeignKinds = append(p.ForeignKinds, yamlfile.Quote(kind))
				}
			}
		}
	}
}

func (p *project) readRBAC(objects []*yamlfile.Node) {
	for _, n := range objects {
		p.Manifests = []string{rbacDir}
		namespace, name := n.TextAt("metadata", "namespace"), n.TextAt("metadata", "name")
		if n.TextAt("kind") == "ServiceAccount" && namespace != "" && (p.ServiceAccount == "" || name == "controller-manager") {
			p.ServiceAccount = namespace + "/" + name
		}
	}
}

// readSamples makes a probe of the first sample that a tenant could own.
func (p *project) readSamples(samples, crds []*yamlfile.Node) {
	for _, sample := range samples {
		kind := sample.TextAt("kind")
		group, _, _ := strings.Cut(sample.TextAt("apiVersion"), "/")
		input, err := sample.Object()
		if err != nil || scenario.CheckName(kind) != nil || !slices.ContainsFunc(crds, func(crd *yamlfile.Node) bool {
			return crd.TextAt("spec", "names", "kind") == kind && crd.TextAt("spec", "group") == group && crd.TextAt("spec", "scope") == "Namespaced"
		}) {
			continue
		}
		p.Probe, p.Input = strings.ToLower(kind), asInput(input)
		// The input itself must not satisfy the expectation, or a controller that does nothing would pass.
		p.Result = scenario.Object{
			"apiVersion": p.Input["apiVersion"], "kind": kind, "metadata": scenario.Object{"name": "$(NAME)"},
			"status": scenario.Object{"conditions": []any{scenario.Object{"status": "True"}}},
		}
		return
	}
}
