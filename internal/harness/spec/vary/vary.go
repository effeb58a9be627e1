// Package vary derives other inputs from a probe's own, by the schema of its CRD. It asks no server, so a dry run must
// still show which of them are valid.
package vary

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubechurn/kubechurn/internal/harness/spec/merge"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

const (
	// mostSingles bounds the inputs with one unusual field, for each input of a probe. A Pod template alone has thousands.
	mostSingles = 200
	// mostInBundle bounds the unusual fields of one input.
	mostInBundle = 32
)

// Input is a probe's input with further merge patches, each of one field.
type Input struct {
	Probe   string
	Patches []scenario.Object
}

// Describe shows the patches.
func (in Input) Describe() string {
	var texts []string
	for _, patch := range in.Patches {
		texts = append(texts, yamlfile.Inline(patch))
	}
	return strings.Join(texts, " and ")
}

// Inputs returns unusual inputs for a probe, in the same order every time. First come those with all the fields that are
// unusual in one way. Then come those with one such field, the outermost first.
func Inputs(s *subject.Subject, p *subject.Probe) (inputs []Input) {
	var singles []Input
	for i := range p.Apply {
		edits := editsOf(s, p, i)
		for sort := range usual {
			if patches := bundle(edits, sort); len(patches) > 1 {
				inputs = append(inputs, Input{p.Name, patches})
			}
		}
		edits = slices.DeleteFunc(edits, func(e edit) bool { return e.sort == usual })
		for _, e := range edits[:min(len(edits), mostSingles)] {
			singles = append(singles, Input{p.Name, []scenario.Object{e.patch}})
		}
	}
	return append(inputs, singles...)
}

// bundle picks the edits of one sort, but none within a field that another has set, and none of a whole spec.
func bundle(edits []edit, of sort) (patches []scenario.Object) {
	var taken [][]string
	for _, e := range edits {
		_, isObject := e.patch[e.path[0]].(scenario.Object)
		isWholeSpec := len(e.path) == 1 && (isObject || e.path[0] == "spec")
		if e.sort == of && !isWholeSpec && len(patches) < mostInBundle && !slices.ContainsFunc(taken, func(path []string) bool {
			return len(path) <= len(e.path) && slices.Equal(path, e.path[:len(path)])
		}) {
			patches, taken = append(patches, e.patch), append(taken, e.path)
		}
	}
	return patches
}

// Halves returns the smaller lists that a search for the patch at fault should try: each half and, for a fault that takes
// two of them, the list without each quarter.
func Halves(patches []scenario.Object) (lists [][]scenario.Object) {
	n := len(patches)
	if n > 1 {
		lists = append(lists, patches[:n/2], patches[n/2:])
	}
	for from, size := 0, (n+3)/4; from < n && n > 2; from += size {
		lists = append(lists, slices.Concat(patches[:from], patches[min(from+size, n):]))
	}
	return lists
}

// Without returns the input less its patches of the fields that the other sets, whatever their values.
func (in Input) Without(other Input) Input {
	in.Patches = slices.DeleteFunc(slices.Clone(in.Patches), func(patch scenario.Object) bool {
		return in.Probe == other.Probe && slices.ContainsFunc(other.Patches, func(o scenario.Object) bool { return slices.Equal(fieldOf(o), fieldOf(patch)) })
	})
	return in
}

// fieldOf names the object that a patch is addressed to, and the deepest field that holds all of the patch.
func fieldOf(patch scenario.Object) []string {
	address := unstructured.Unstructured{Object: patch}
	path, rest := []string{address.GetKind(), address.GetName()}, maps.Clone(patch)
	delete(rest, "kind")
	for delete(rest, "metadata"); len(rest) == 1; {
		key := slices.Collect(maps.Keys(rest))[0]
		path = append(path, key)
		rest, _ = rest[key].(scenario.Object)
	}
	return path
}

// Changes returns edits that a user might make to the probe's inputs, the likeliest first. They have no expect yet.
func Changes(s *subject.Subject, p *subject.Probe) (changes []subject.Change) {
	for i := range p.Apply {
		for _, e := range editsOf(s, p, i) {
			if e.sort == usual {
				changes = append(changes, subject.Change{Name: nameFor(e.path), Patch: e.patch})
			}
		}
	}
	return changes
}

var notInAName = regexp.MustCompile(`[^A-Za-z0-9]+`)

func nameFor(path []string) string {
	const longest = 60
	name := strings.Trim(notInAName.ReplaceAllString(strings.TrimPrefix(strings.Join(path, "-"), "spec-"), "-"), "-")
	return "set-" + name[max(0, len(name)-longest):]
}

// editsOf returns the edits of one of the probe's inputs, each with its patch.
func editsOf(s *subject.Subject, p *subject.Probe, index int) (edits []edit) {
	input := p.Apply[index]
	schema := schemaOf(s, input)
	if schema == nil || p.InputFor(Addressed(p, index, scenario.Object{})) != index {
		return nil
	}
	seen := map[string]bool{}
	for _, e := range editsWithin(schema, input, 0) {
		e.patch = merge.Diff(input, e.value.(scenario.Object))
		if text := fmt.Sprint(e.sort == usual, e.patch); len(e.patch) > 0 && !seen[text] {
			e.patch, seen[text] = Addressed(p, index, e.patch), true
			edits = append(edits, e)
		}
	}
	// Fields of the probe's own come before those that it leaves out, and of those the outermost come first.
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.distance-b.distance, int(a.sort-b.sort)) })
	return edits
}

// Addressed returns a patch that names its input, if the probe has several.
func Addressed(p *subject.Probe, index int, patch scenario.Object) scenario.Object {
	if len(p.Apply) == 1 {
		return patch
	}
	input := unstructured.Unstructured{Object: p.Apply[index]}
	metadata, _ := patch["metadata"].(scenario.Object)
	return merge.With(merge.With(patch, "kind", input.GetKind()), "metadata", merge.With(metadata, "name", input.GetName()))
}

// schemaOf returns the schema of the fields that a user sets, or nil if none of the subject's CRDs defines the object.
func schemaOf(s *subject.Subject, object scenario.Object) *schema {
	kind := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	for _, manifest := range slices.Concat(s.CRDs, s.Manifests) {
		var crd apiextensionsv1.CustomResourceDefinition
		defined, _, _ := unstructured.NestedString(manifest, "spec", "names", "kind")
		if defined != kind.Kind || runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, &crd) != nil || crd.Spec.Group != kind.Group {
			continue
		}
		for _, version := range crd.Spec.Versions {
			if version.Name == kind.Version && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				root := version.Schema.OpenAPIV3Schema
				for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
					delete(root.Properties, key)
				}
				return root
			}
		}
	}
	return nil
}
