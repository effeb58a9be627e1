package scaffold

import (
	"cmp"
	"slices"
)

// isWhole is false of a base, such as config/manager, which is only part of a deployment.
func (s *source) isWhole() bool {
	return len(s.workloads()) > 0 && (s.rank <= chart || s.holds("ClusterRoleBinding") || s.holds("RoleBinding"))
}

// isOwn is false of a source that seems to install something else, such as a database for the project's tests.
func (s *source) isOwn(code *codebase) bool {
	return s.rank == defaultKustomization || code.isName(s.name) || len(code.programs) == 0 ||
		slices.ContainsFunc(code.match(s.workloads(), s.name), func(m *match) bool { return m.isOwn || m.program != nil && m.clue != noClue })
}

// chooseSource returns the source that is likeliest to install the controller, or nil. It takes the first rank in
// which one runs a program of the project, and from that rank the most complete.
func (p *project) chooseSource(sources []*source, code *codebase) (best *source) {
	slices.SortStableFunc(sources, func(a, b *source) int {
		return cmp.Or(a.rank-b.rank, weigh(code.isName(b.name))-weigh(code.isName(a.name)))
	})
	var failures remarks
	bestWeight, bestIsOwn := -1, false
	for _, s := range sources {
		if bestIsOwn && (s.rank > best.rank || s.rank == defaultKustomization || code.isName(best.name)) {
			break
		}
		if err := s.load(); err != nil && s.rank <= chart {
			failures.todo("this could not be rendered: %s: %v", s.folder, err)
		}
		if !s.isWhole() {
			continue
		}
		isOwn := s.isOwn(code)
		if weight := weigh(isOwn, s.holds(crdKind), s.holds("ClusterRoleBinding")); weight > bestWeight && (isOwn || best == nil) {
			best, bestWeight, bestIsOwn = s, weight, isOwn
			// The failures so far are of sources that might have been better.
			p.Remarks = slices.Clone(failures)
		}
	}
	if best == nil {
		p.Remarks = failures
	}
	return best
}

// weigh turns qualities into a number for comparing. Each counts for more than all that follow it.
func weigh(qualities ...bool) (weight int) {
	for _, has := range qualities {
		if weight *= 2; has {
			weight++
		}
	}
	return weight
}
