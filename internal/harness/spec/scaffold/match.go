package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold/programs"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// match is a workload, with the container that runs a program of the project.
type match struct {
	workload  *subject.Workload
	container corev1.Container
	// program is nil if none was found. Otherwise clue says what led to it.
	program *programs.Program
	clue    string
	// isOwn is set if the image looks like one of the project's, whether or not a program was found.
	isOwn bool
	// inits are the same for the workload's init containers.
	inits []*match
}

// matcher finds the programs for the workloads of one source.
type matcher struct {
	*codebase
	// homes are the folders of a registry that hold an image which is named after the project or its owner.
	homes []string
}

// match returns a match for each workload, with the likeliest controller first.
func (c *codebase) match(workloads []*subject.Workload, sourceName string) (matches []*match) {
	m := matcher{codebase: c}
	for _, w := range workloads {
		for _, container := range w.Template.Spec.Containers {
			if image := repositoryOf(container); m.isMentionedIn(image) {
				m.homes = append(m.homes, path.Dir(image))
			}
		}
	}
	for _, w := range workloads {
		matches = append(matches, m.workload(w, sourceName))
	}
	weight := func(a *match) int {
		return weigh(a.program != nil || a.isOwn, !m.isForeign(a.container), c.isName(a.workload.Name), c.isName(path.Base(repositoryOf(a.container))))
	}
	slices.SortStableFunc(matches, func(a, b *match) int {
		return cmp.Or(weight(b)-weight(a), unlikeness(a.workload.Name)-unlikeness(b.workload.Name), weigh(b.program != nil)-weigh(a.program != nil))
	})
	m.guessFirst(matches)
	shareImages(matches)
	return matches
}

// repositoryOf returns the container's image without its tag and digest.
func repositoryOf(c corev1.Container) string {
	image, _, _ := strings.Cut(c.Image, "@")
	folder, name := path.Split(image)
	name, _, _ = strings.Cut(name, ":")
	return folder + name
}

func (m matcher) isMentionedIn(image string) bool {
	return slices.ContainsFunc(strings.Split(image, "/"), func(part string) bool {
		return m.isName(part) || m.shorten(part) != part || part == m.owner && part != ""
	})
}

func (m matcher) isOwn(c corev1.Container) bool {
	image := repositoryOf(c)
	return m.isMentionedIn(image) || strings.Contains(image, "/") && slices.Contains(m.homes, path.Dir(image))
}

// isForeign is true of an image from elsewhere than the project's own. An image without a folder may be a placeholder.
func (m matcher) isForeign(c corev1.Container) bool {
	return len(m.homes) > 0 && strings.Contains(repositoryOf(c), "/") && !m.isOwn(c)
}

// workload prefers a container that is named manager, since older projects put a proxy for their metrics first, and
// then the one that kubectl would pick. It takes another only if that has a program and they have none.
func (m matcher) workload(w *subject.Workload, sourceName string) *match {
	containers := slices.Clone(w.Template.Spec.Containers)
	weight := func(c corev1.Container) int {
		return weigh(!m.isForeign(c), c.Name == "manager", c.Name == w.Container.Name)
	}
	slices.SortStableFunc(containers, func(a, b corev1.Container) int { return weight(b) - weight(a) })
	best := m.container(w, containers[0], w.Name, strings.TrimPrefix(w.Name, sourceName+"-"))
	isSurelyOwn := best.container.Name == "manager" || m.isMentionedIn(path.Base(repositoryOf(best.container)))
	for _, c := range containers[1:] {
		if other := m.container(w, c); best.program == nil && !isSurelyOwn && other.program != nil {
			best = other
		}
	}
	for _, c := range w.Template.Spec.InitContainers {
		best.inits = append(best.inits, m.container(w, c))
	}
	return best
}

// container tries the clues to a container's program, from the surest.
func (m matcher) container(w *subject.Workload, c corev1.Container, workloadNames ...string) *match {
	found := &match{workload: w, container: c, isOwn: m.isOwn(c)}
	try := func(clue string, p *programs.Program) {
		if found.program == nil && p != nil {
			found.program, found.clue = p, clue
		}
	}
	image := repositoryOf(c)
	// ko takes an import path as the image.
	try("its image", likeliestProgram(m.programs, func(p *programs.Program) bool { return image == "ko://"+p.ImportPath }))
	if m.isForeign(c) {
		return found
	}
	if len(c.Command) > 0 {
		try("its command", m.named(path.Base(c.Command[0])))
	}
	if m.isName(path.Base(image)) && len(c.Command) == 0 {
		try("the Dockerfile's entry point", likeliestProgram(m.programs, func(p *programs.Program) bool { return p.IsEntrypoint }))
	}
	try("the name of its image", m.named(path.Base(image)))
	for _, name := range workloadNames {
		try("the workload's name", m.named(name))
	}
	try("the container's name", m.named(c.Name))
	return found
}

const noClue = "how much its name is like a controller's"

// guessFirst gives the likeliest controller the likeliest program that no other workload runs, if no clue led to one.
func (m matcher) guessFirst(matches []*match) {
	first := matches[0]
	if first.program != nil {
		return
	}
	first.clue = noClue
	first.program = likeliestProgram(m.programs, func(p *programs.Program) bool {
		return !slices.ContainsFunc(matches, func(other *match) bool { return other.program == p })
	})
}

// shareImages gives a container without a program that of another with the same image and executable.
func shareImages(matches []*match) {
	executable := func(m *match) string {
		return m.container.Image + " " + append(slices.Clone(m.container.Command), "")[0]
	}
	all := slices.Clone(matches)
	for _, m := range matches {
		all = append(all, m.inits...)
	}
	for _, m := range all {
		for _, other := range all {
			if m.program == nil && other.program != nil && m.container.Image != "" && executable(m) == executable(other) {
				m.program, m.clue = other.program, "the image that it shares with "+other.workload.Name
			}
		}
	}
}
