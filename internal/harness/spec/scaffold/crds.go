package scaffold

import (
	"path/filepath"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

const crdKind = "CustomResourceDefinition"

// findCRDs looks for the CRDs in the source itself, behind a value of its chart, in kubebuilder's folder, in a chart of
// their own, and in any folder that is named after them.
func (p *project) findCRDs(s *source, sources []*source) {
	if s.holds(crdKind) || s.rank == chart && s.turnOnCRDs() {
		p.CRDs = ""
		return
	}
	if p.CRDs != "" {
		return
	}
	isCRDChart := func(other *source) bool {
		return other.rank == chart && aboutCRDs.MatchString(other.name) && other.load() == nil && other.holds(crdKind) && !other.isWhole()
	}
	if at := slices.IndexFunc(sources, isCRDChart); at >= 0 && s.rank == chart {
		sources[at].namespace = s.namespace
		p.Manifests = append(p.Manifests, sources[at].entry())
		s.remarks.guessed("the CRDs come from the chart %s, since %s has none.", sources[at].folder, s.folder)
		return
	}
	most := 0
	for _, folder := range folders(s.dir, manifestDepth) {
		if !aboutCRDs.MatchString(folder) {
			continue
		}
		if crds, _ := subject.LoadCRDs(folder, []string{filepath.Join(s.dir, folder)}); len(crds) > most {
			p.CRDs, most = yamlfile.Inline(folder), len(crds)
		}
	}
	if p.CRDs != "" {
		s.remarks.guessed("the CRDs come from %s, since %s gives none.", p.CRDs, s.folder)
	} else if s.rank != defaultKustomization {
		s.remarks.guessed("the project has no CRDs, since none were found. If it has some, list them under crds.")
	}
}
