package scaffold

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// readDeployment fills in the manifests, and a process for each workload of the project's own. It reports whether it
// found a source that holds a workload and its RBAC.
func (p *project) readDeployment(code *codebase) bool {
	sources := sourcesIn(code.dir)
	s := p.chooseSource(sources, code)
	if s == nil {
		return false
	}
	if s.rank != defaultKustomization {
		p.Remarks.guessed("%s is what installs the project.", s.folder)
	}
	p.findCRDs(s, sources)
	p.Manifests = append(p.Manifests, s.entry())
	run := s.leaveOutOthers(code.match(s.ownWorkloads(), s.name))
	p.Remarks = append(p.Remarks, s.remarks...)
	for _, m := range run {
		p.addProcess(m, code, len(run) == 1)
		p.readScope(m, s.objects)
	}
	if p.Grants != nil {
		p.Manifests = append(p.Manifests, grantsFile)
	}
	return true
}

// leaveOutOthers returns the matches that get a process, and says why the other workloads get none. The first always
// gets one, since its program may be in another language or another repository.
func (s *source) leaveOutOthers(matches []*match) (run []*match) {
	run = slices.Clone(matches[:1])
	for _, m := range matches[1:] {
		switch {
		case m.program != nil:
			run = append(run, m)
		case m.isOwn:
			s.remarks.todo("no main package was found for %s, whose image %s looks like yours. If your controller needs it, add a process.", m.workload.ID(), repositoryOf(m.container))
		default:
			s.remarks.leftOut("%s, whose image %q does not seem to be built from this project.", m.workload.ID(), repositoryOf(m.container))
		}
	}
	for _, object := range s.objects {
		if object["kind"] == "DaemonSet" {
			s.remarks.leftOut("the DaemonSet %s, since a process can stand only for a Deployment or StatefulSet.", (&unstructured.Unstructured{Object: object}).GetName())
		}
	}
	return run
}
