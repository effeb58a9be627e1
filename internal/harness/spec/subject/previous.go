package subject

import (
	"reflect"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Release is how a process differed in the release before.
type Release struct {
	Command      []string          `file:"command,blanks" doc:"In place of the process's command."`
	Args         []string          `file:"args,blanks,empty" doc:"In place of its args."`
	Env          map[string]string `file:"env,blanks,empty" doc:"In place of its env."`
	ManifestList []manifestEntry   `file:"manifests,single" json:"-" doc:"In place of the subject's manifests, so one process's will do for all. CRDs among them take the place of those under crds that have their names."`
}

// placement is where a process runs in one release.
type placement struct {
	workload       *Workload
	serviceAccount string
}

// readPrevious reads the manifests of the release before, and finds each process's workload among them. It comes before
// the processes are completed from the present manifests.
func (s *Subject) readPrevious(processes []Process, paths pathReader) error {
	for _, p := range processes {
		if p.Previous == nil {
			continue
		}
		objects, err := paths.manifests(p.Previous.ManifestList, s.CRDs)
		if err != nil {
			return err
		}
		for _, o := range objects {
			// Several processes may list the same manifests.
			if !slices.ContainsFunc(s.previousManifests, func(known scenario.Object) bool { return reflect.DeepEqual(known, o) }) {
				s.previousManifests = append(s.previousManifests, o)
			}
		}
		keepEmpty(p.Previous, paths.source)
	}
	if s.previousManifests == nil {
		return nil
	}
	for i, p := range processes {
		if p.WorkloadID == "" {
			continue
		}
		if _, err := p.attachWorkload(s.previousManifests); err != nil {
			return paths.source.Errorf(&processes[i].WorkloadID, "in the previous release, %w", err)
		}
		processes[i].previousPlace = &placement{p.Workload, p.ServiceAccount}
	}
	return nil
}

// keepEmpty tells a list or a map that the file gives as empty from one that it leaves out.
func keepEmpty(r *Release, source yamlfile.Source) {
	if r.Args == nil && source[&r.Args] != nil {
		r.Args = []string{}
	}
	if r.Env == nil && source[&r.Env] != nil {
		r.Env = map[string]string{}
	}
}

// HasPrevious reports whether the file describes the release before.
func (s *Subject) HasPrevious() bool {
	return slices.ContainsFunc(s.Processes, func(p Process) bool { return p.Previous != nil })
}

// Previous returns the subject as it was in the release before.
func (s *Subject) Previous() *Subject {
	before := *s
	if before.Processes = slices.Clone(s.Processes); s.previousManifests != nil {
		before.Manifests, before.CRDs = s.previousManifests, withoutCRDs(s.CRDs, s.previousManifests)
	}
	for i := range before.Processes {
		p := &before.Processes[i]
		if place := p.previousPlace; place != nil {
			p.Workload, p.ServiceAccount = place.workload, place.serviceAccount
		}
		if p.Previous == nil {
			continue
		}
		if p.Previous.Command != nil {
			p.Command, p.Func = p.Previous.Command, nil
		}
		if p.Previous.Args != nil {
			p.Args = p.Previous.Args
		}
		if p.Previous.Env != nil {
			p.Env = p.Previous.Env
		}
	}
	return &before
}

// withoutCRDs leaves out the CRDs that have the name of one among the others.
func withoutCRDs(objects, others []scenario.Object) []scenario.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o scenario.Object) bool {
		return o["kind"] == "CustomResourceDefinition" && slices.ContainsFunc(others, func(other scenario.Object) bool { return identityOf(other) == identityOf(o) })
	})
}
