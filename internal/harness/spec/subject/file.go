package subject

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// document is a subject file. It adds to Subject the keys that are not stored as they are written.
type document struct {
	Version       int             `file:"version,required,min=1,max=1" doc:"The version of the file format."`
	CRDList       []crdEntry      `file:"crds,single" doc:"Files or folders of CRDs, relative to this file. Sub-folders are read. Other objects and kustomize patches are ignored."`
	ManifestList  []manifestEntry `file:"manifests,single" doc:"Files, folders, kustomizations and charts to apply before start. They are removed afterwards, except CRDs and namespaces. Missing namespaces are created, an object that names none goes to default, and one with only a generateName gets a name from its content. An unknown kind in a known API group is an error."`
	ProcessList   []Process       `file:"processes" doc:"The programs under test."`
	TenantSection *tenantSection  `file:"tenant,required" doc:"How a namespace joins, leaves and is given work."`
	Subject
}

type tenantSection struct {
	Tenant
	ProbeEntries []probeEntry `file:"probes,required" doc:"Pieces of work for a tenant, and how to see them done."`
}

type probeEntry struct {
	Probe
	Expectations []Expectation `file:"expect,required,single" doc:"How to see the work done: one expectation, or a list that must all hold."`
	GoneAfter    []string      `file:"goneAfter,single,lower,enum=leave|delete" doc:"The result vanishes when the tenant leaves, or when the input is deleted."`
}

// readyAtOnce is the value of `ready` that means "do not wait".
const readyAtOnce = "none"

// Load reads and validates a subject file, and the CRDs and manifests that it lists.
func Load(path string) (*Subject, error) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, filepath.Dir(path), data)
}

// Parse is Load for a file that has been read. Its paths are relative to dir, and its name is for messages.
func Parse(file, dir string, data []byte) (*Subject, error) {
	root, err := yamlfile.Document(file, data)
	if err != nil {
		return nil, err
	}
	if steps := root.Get("steps"); steps != nil && root.Get("tenant") == nil {
		return nil, steps.Errorf("this is a scenario, not a subject file")
	}
	doc := document{Subject: Subject{Name: scenario.NameOfFile(file), Timeouts: DefaultTimeouts(), File: file}}
	source, err := yamlfile.Decode(root, &doc)
	if err != nil {
		return nil, err
	}
	if err := validate(&doc, source); err != nil {
		return nil, err
	}
	s := &doc.Subject
	if s.Dir, err = filepath.Abs(dir); err != nil {
		return nil, yamlfile.Errorf(file, 0, "%w", err)
	}
	paths := pathReader{dir: dir, source: source}
	if err := s.readCRDs(doc.CRDList, paths); err != nil {
		return nil, err
	}
	if s.Manifests, err = paths.manifests(doc.ManifestList, s.CRDs); err != nil {
		return nil, err
	}
	if err := s.readPrevious(doc.ProcessList, paths); err != nil {
		return nil, err
	}
	for i := range doc.ProcessList {
		if err := completeProcess(&doc.ProcessList[i], s.Manifests, source); err != nil {
			return nil, err
		}
	}
	if err := completeInitContainers(doc.ProcessList, source); err != nil {
		return nil, err
	}
	s.Processes, s.Tenant = doc.ProcessList, doc.TenantSection.complete()
	if err := validatePodPorts(s, source); err != nil {
		return nil, err
	}
	return s, nil
}

func completeProcess(p *Process, manifests []scenario.Object, source yamlfile.Source) error {
	if wrongKey, err := p.attachWorkload(manifests); err != nil {
		return source.Errorf(wrongKey, "%w", err)
	}
	if p.StandsFor != nil {
		p.Pod, p.Helper = true, true
	}
	if p.Args == nil && source[&p.Args] != nil {
		p.Args = []string{}
	}
	if p.Ready != nil && strings.EqualFold(p.Ready.URL, readyAtOnce) {
		p.Ready, p.ReadyAtOnce = nil, true
	}
	if p.Pprof != nil {
		// People paste the address that they open in a browser.
		p.Pprof.URL = strings.TrimSuffix(strings.TrimRight(p.Pprof.URL, "/"), "/debug/pprof")
	}
	p.namePodPorts()
	return nil
}

func (section *tenantSection) complete() Tenant {
	t := section.Tenant
	if t.Leave == nil {
		t.Leave = t.Join.undo()
	}
	for _, entry := range section.ProbeEntries {
		entry.Probe = entry.Expecting(entry.Expectations...)
		entry.GoneAfterLeave = slices.Contains(entry.GoneAfter, "leave")
		entry.GoneAfterDelete = slices.Contains(entry.GoneAfter, "delete")
		t.Probes = append(t.Probes, entry.Probe)
	}
	return t
}

var subjectKeyLine = regexp.MustCompile(`(?m)^(?:\s*")?(?:tenant|processes|crds|manifests)"?\s*:`)

// IsSubjectFile tells a subject file from a scenario, even if it has mistakes.
func IsSubjectFile(data []byte) bool {
	documents, err := yamlfile.Documents("", data)
	if err != nil || len(documents) == 0 {
		text, _ := yamlfile.Text("", data)
		return subjectKeyLine.MatchString(text)
	}
	has := func(key string) bool { return documents[0].Get(key) != nil }
	return !has("steps") && slices.ContainsFunc([]string{"tenant", "processes", "crds", "manifests"}, has)
}

// Schema returns the JSON Schema of subject files.
func Schema() []byte { return yamlfile.Schema[document]("kubechurn subject") }

// ParseInputs reads the inputs of a probe that is given in Go: an object in each document.
func ParseInputs(origin string, data []byte) ([]scenario.Object, error) {
	documents, err := yamlfile.Documents(origin, data)
	if err != nil {
		return nil, err
	}
	inputs := make([]scenario.Object, len(documents))
	for i, document := range documents {
		if _, err := yamlfile.Decode(document, &inputs[i]); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
