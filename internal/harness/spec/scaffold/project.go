package scaffold

import (
	"cmp"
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

// Program is where the subject file expects the controller.
const Program = "./bin/manager"

// project is what the template fills in. It comments out a key whose value was not found.
type project struct {
	Name        string
	Kubebuilder bool

	CRDs, Manifests, ServiceAccount string
	// ForeignKinds are those of other projects that a controller watches. Its manager stops without their CRDs.
	ForeignKinds []string

	// Workload is "" if none was found. Unrendered then says what stood in the way, if anything did.
	Workload, Container string
	Unrendered          []string
	// Grants are the extra RBAC objects for a manager that must watch more namespaces than its manifests allow.
	Grants []scenario.Object

	MainPackage           string
	Command               []string
	NoWebhooks            bool
	Ready, Pprof, Metrics string

	Probe         string
	Input, Result scenario.Object
}

// inspect takes what it can from the project, and passes over the parts that are missing or unreadable.
func inspect(dir string) project {
	p := project{Name: "my-controller", Command: []string{Program}}
	if abs, err := filepath.Abs(dir); err == nil {
		p.Name = scenario.NameOfFile(abs + ".yaml")
	}
	p.readProjectFile(filepath.Join(dir, "PROJECT"))
	crds := objectsIn(dir, crdDir)
	if len(crds) > 0 {
		p.CRDs = crdDir
	}
	if !p.readDeployment(dir) {
		p.readMain(dir)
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

// readMain is for a project without a workload. It gives each endpoint that the main package has a flag for a free
// port.
func (p *project) readMain(dir string) {
	p.MainPackage = mainPackage(dir)
	mentions := flagsIn(dir, cmp.Or(p.MainPackage, "cmd"))
	listen := func(flag, port, path string) string {
		if !mentions(flag) {
			return ""
		}
		address := "127.0.0.1:$(PORT_" + port + ")"
		p.Command = append(p.Command, "--"+flag+"="+address)
		return "http://" + address + path
	}
	p.Ready = listen("health-probe-bind-address", "HEALTH", "/readyz")
	p.Pprof = listen("pprof-bind-address", "PPROF", "")
	p.Metrics = listen("metrics-bind-address", "METRICS", "/metrics")
	if mentions("metrics-secure") {
		p.Command = append(p.Command, "--metrics-secure=false")
	}
	p.NoWebhooks = mentions("ENABLE_WEBHOOKS")
}

func (p *project) readRBAC(objects []*yamlfile.Node) {
	for _, n := range objects {
		p.Manifests = rbacDir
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
		input, err := sample.Object()
		if err != nil || scenario.CheckName(kind) != nil || !slices.ContainsFunc(crds, func(crd *yamlfile.Node) bool {
			return crd.TextAt("spec", "names", "kind") == kind && crd.TextAt("spec", "scope") == "Namespaced"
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
