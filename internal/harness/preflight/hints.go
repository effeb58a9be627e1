package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// hints lists what the API server refused or did not know, and how each log ends.
func (a *attempt) hints() []string {
	const mostHints = 8
	refusals, spoke := map[string]bool{}, map[string]bool{}
	model.Replay(a.Recorder.History(), func(s *model.State, e history.Event) {
		if e.Response == nil || s.Request(e.Response.Request) == nil {
			return
		}
		request := s.Request(e.Response.Request)
		spoke[request.Process] = true
		switch notFound := e.Response.Status == 404; {
		case e.Response.Refusal != "":
			refusals["The API server refused: "+e.Response.Refusal] = true
		case notFound && request.Resource != "" && request.Name == "" && request.IsRead():
			refusals[fmt.Sprintf("The API server has no %s: is its CRD listed under crds?", request.GroupResource())] = true
		case notFound && strings.HasPrefix(request.Path, "/apis/"):
			refusals[fmt.Sprintf("The API server has no %s: is a CRD missing from crds?", request.Path)] = true
		}
	})
	hints := slices.Sorted(maps.Keys(refusals))
	hints = hints[:min(len(hints), mostHints)]
	hints = slices.Concat(hints, a.MissingControllers(), a.surroundingNotes(), pod.Notes(a.Subject))
	for _, process := range a.Group.Processes() {
		switch {
		case !process.HasStarted() || process.Helper || pod.IsIsolated(process.Spec):
		case process.Spec.Pod:
			hints = append(hints, process.Name+" found no mounted account. If it looks there for its namespace, as for leader election, set args that name one or leave that out.")
		case !spoke[process.Name]:
			hints = append(hints, process.Name+" sent the API server no request. If it ignores KUBECONFIG, pass $(KUBECONFIG) in a flag, or run it as a Pod.")
		}
		if tail := process.LogTail(); len(tail) > 0 {
			hints = append(hints, "The log of "+process.Name+" ends:")
			for _, line := range tail {
				hints = append(hints, "  "+line)
			}
		}
	}
	return hints
}

// surroundingNotes says where the subject asked for something that it would get in a cluster, and may not have got here.
func (a *attempt) surroundingNotes() (notes []string) {
	programs := map[string]bool{}
	for _, command := range a.Commands() {
		// The arguments are left out, since they may hold a password.
		if program, _, _ := strings.Cut(command.Line, " "); !command.IsScripted {
			programs[program] = true
		}
	}
	if len(programs) > 0 {
		notes = append(notes, "commands that were run in Pods printed nothing and succeeded ("+strings.Join(slices.Sorted(maps.Keys(programs)), ", ")+"): script other answers under exec")
	}
	if !pod.AllIsolated(a.Subject) && slices.ContainsFunc(a.Recorder.History().Events, func(e history.Event) bool {
		return e.Request != nil && e.Request.IsRead() && (e.Request.Resource == "endpointslices" || e.Request.Resource == "endpoints")
	}) {
		notes = append(notes, "Services got no endpoints, since Pods have loopback addresses while a process runs on the host: run every process as a Pod")
	}
	return notes
}

func installationNotes(s *session.Session) []string {
	notes := append(s.MissingControllers(), pod.Notes(s.Subject)...)
	for _, process := range s.Subject.Processes {
		if process.Func != nil && launch.HostHasToken() {
			notes = append(notes, process.Name+" ran in process, where this machine's ServiceAccount token cannot be hidden from it: it must use only the config that it is given")
		}
		if process.ServiceAccount == "" && !process.Helper {
			notes = append(notes, process.Name+" ran as cluster admin, so bugs that need RBAC to show stayed hidden: set serviceAccount")
		}
	}
	for _, skipped := range s.SkippedManifests() {
		notes = append(notes, "manifest skipped: "+skipped)
	}
	return notes
}
