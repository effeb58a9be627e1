package scenario

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// String describes the step in a few words, such as "expect served team-a".
func (s Step) String() string {
	switch {
	case len(s.Create) > 0:
		return "create " + abridge(s.Create)
	case len(s.Join) > 0:
		return "join " + abridge(s.Join)
	case len(s.Leave) > 0:
		return "leave " + abridge(s.Leave)
	case s.Delete != nil && s.Delete.Hold > 0:
		return fmt.Sprintf("delete %s (hold %s)", abridge(s.Delete.Namespaces), yamlfile.FormatDuration(s.Delete.Hold))
	case s.Delete != nil:
		return "delete " + abridge(s.Delete.Namespaces)
	case len(s.Work) > 0:
		return "work " + abridge(s.Work)
	case len(s.Apply) > 0:
		return "apply " + describeObjects(s.Apply...)
	case len(s.Remove) > 0:
		return "remove " + describeObjects(s.Remove...)
	case s.Fault != nil:
		return "fault " + s.Fault.Name + ": " + s.Fault.Effect()
	case s.Heal != "":
		return "heal " + s.Heal
	case s.Gap != nil:
		return "gap of " + count(len(s.Gap.Steps), "step", "steps")
	case s.Restart != "":
		return "restart " + s.Restart
	case s.Repeat != nil:
		return "repeat " + count(s.Repeat.Times, "time", "times")
	case len(s.Parallel) > 0:
		return "parallel, " + count(len(s.Parallel), "branch", "branches")
	case s.Expect != nil:
		return "expect " + s.Expect.describe()
	}
	return "empty step"
}

func (e *Expect) describe() string {
	switch {
	case len(e.Served) > 0:
		return "served " + abridge(e.Served)
	case len(e.Released) > 0:
		return "released " + abridge(e.Released)
	case e.Object != nil:
		return "object " + describeObjects(e.Object)
	case e.Absent != nil:
		return "absent " + describeObjects(e.Absent)
	case e.HTTP != nil:
		return "http " + e.HTTP.URL
	case e.Fired != "":
		return "fired " + e.Fired
	}
	return "nothing"
}

// Effect describes what the fault does, such as "status 500".
func (f Fault) Effect() string {
	switch {
	case f.Status != 0:
		return fmt.Sprint("status ", f.Status)
	case f.Delay != 0:
		return "delay " + yamlfile.FormatDuration(f.Delay)
	case f.Hang:
		return "hang"
	case f.LoseResponse:
		return "loseResponse"
	case f.Kill:
		return "kill"
	case f.Watch != "":
		return "watch " + string(f.Watch)
	}
	return "no effect"
}

func describeObjects(objects ...Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i], _ = object["kind"].(string)
		metadata, _ := object["metadata"].(map[string]any)
		if name, ok := metadata["name"].(string); ok {
			names[i] += "/" + name
		}
	}
	return abridge(names)
}

func abridge(names []string) string {
	const shown = 3
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
