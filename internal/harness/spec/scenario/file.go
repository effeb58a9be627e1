package scenario

import (
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// document is a scenario file.
type document struct {
	Version int `file:"version,required,min=1,max=1" doc:"The version of the file format."`
	Scenario
}

// Load reads and validates a scenario file.
func Load(path string) (*Scenario, error) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads and validates a scenario. The file's name is for messages, and for a scenario that has no name of its own.
func Parse(file string, data []byte) (*Scenario, error) {
	root, err := yamlfile.Document(file, data)
	if err != nil {
		return nil, err
	}
	if tenant := root.Get("tenant"); tenant != nil && root.Get("steps") == nil {
		return nil, tenant.Errorf("this is a subject file, not a scenario; pass it with --subject")
	}
	var doc document
	source, err := yamlfile.Decode(root, &doc)
	if err != nil {
		return nil, err
	}
	s := &doc.Scenario
	s.File = file
	if s.Name == "" {
		s.Name = NameOfFile(file)
	}
	v := validator{scenario: s, source: source}
	if err := v.checkSize(); err != nil {
		return nil, err
	}
	if err := v.checkMeaning(); err != nil {
		return nil, err
	}
	return s, nil
}

// Print writes a scenario as a file. If the scenario is valid, Parse reads it back unchanged but for File and Line.
func Print(s *Scenario) []byte {
	return yamlfile.Print(s.encode())
}

func (s *Scenario) encode() *yamlfile.Node {
	return yamlfile.Encode(s.origin(), document{Version: yamlfile.Version, Scenario: *s})
}

// origin starts a message about the scenario.
func (s *Scenario) origin() string {
	if s.File != "" {
		return s.File
	}
	return "scenario " + yamlfile.Quote(s.Name)
}

// Errorf returns an error about a step: at its line, or naming it if it has none.
func (s *Scenario) Errorf(step Step, format string, args ...any) error {
	if step.Line == 0 {
		return yamlfile.Errorf(s.origin()+": step "+yamlfile.Quote(step.String()), 0, format, args...)
	}
	return yamlfile.Errorf(s.origin(), step.Line, format, args...)
}

// Schema returns the JSON Schema of scenario files.
func Schema() []byte { return yamlfile.Schema[document]("kubechurn scenario") }
