package subject

import (
	"crypto/sha256"
	"encoding/json"
	"path/filepath"
	"slices"
)

// Fingerprint tells subjects apart that would be judged differently, and is the same on every machine. It leaves out
// where programs are installed, and the manifests, which a chart may render differently each time.
func (s *Subject) Fingerprint() []byte {
	type process struct {
		Process
		Func bool
	}
	var processes []process
	for _, p := range s.Processes {
		if p.Command = withoutLocalPath(p.Command); p.Previous != nil {
			before := *p.Previous
			before.Command, p.Previous = withoutLocalPath(before.Command), &before
		}
		processes = append(processes, process{p, p.Func != nil})
	}
	hash := sha256.New()
	hash.Write([]byte(s.PodHandlerURL))
	_ = json.NewEncoder(hash).Encode([]any{s.Name, processes, s.Tenant, s.Exec, s.Timeouts, s.Waivers}) // All of it was read from YAML.
	return hash.Sum(nil)
}

func withoutLocalPath(command []string) []string {
	if command = slices.Clone(command); len(command) > 0 && filepath.IsAbs(command[0]) {
		command[0] = ""
	}
	return command
}
