package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// maxNamePart leaves room for two parts and their suffixes in the 255 bytes that file systems allow.
const maxNamePart = 100

func (f *Folder) replayName(s *result.Scenario) string {
	return f.claim(failuresDir+"/"+stem(s), ".yaml")
}

func (f *Folder) logName(s *result.Scenario, process string) string {
	return f.claim(logsDir+"/"+stem(s)+"."+safeName(process), ".log")
}

func (f *Folder) historyName(s *result.Scenario) string {
	return f.claim(historiesDir+"/"+stem(s), ".json.gz")
}

// claim reserves a name that neither this run nor the user has taken.
func (f *Folder) claim(base, extension string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := base + extension
	for n := 2; f.isClaimed(name) || f.belongsToUser(name); n++ {
		name = fmt.Sprintf("%s-%d%s", base, n, extension)
	}
	f.markClaimed(name)
	return name
}

func (f *Folder) isClaimed(name string) bool { return f.claimed[strings.ToLower(name)] }

func (f *Folder) markClaimed(name string) { f.claimed[strings.ToLower(name)] = true }

func (f *Folder) belongsToUser(name string) bool { return f.has(name) && !f.index.owns(name) }

func stem(s *result.Scenario) string {
	if s.Run > 0 {
		return fmt.Sprintf("%s-run%d", safeName(s.Name), s.Run)
	}
	return safeName(s.Name)
}

// safeName keeps the characters that mean nothing to a path, a shell or a URL.
func safeName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
	safe := strings.Join(words, "-")
	return cmp.Or(safe[:min(len(safe), maxNamePart)], "unnamed")
}
