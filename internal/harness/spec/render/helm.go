package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Release is one installation of a chart.
type Release struct {
	// Chart is a folder or an archive.
	Chart string
	// Name defaults to the chart's, and Namespace to default.
	Name, Namespace string
	ValueFiles      []string
	// Set has keys as --set spells them, and wins over the files.
	Set map[string]any
}

// Helm returns what helm install would create: the chart's CRDs, and then its templates in name order.
func Helm(release Release) ([]map[string]any, error) {
	chart, err := loader.Load(release.Chart)
	if err != nil {
		return nil, err
	}
	release.Name, release.Namespace = cmp.Or(release.Name, chart.Name()), cmp.Or(release.Namespace, "default")
	templates, err := release.execute(chart)
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, crd := range chart.CRDObjects() {
		objects, err := objectsIn(crd.File.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", crd.Filename, err)
		}
		all = append(all, objects...)
	}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		objects, err := objectsIn([]byte(templates[name]))
		if err != nil {
			return nil, fmt.Errorf("in what %s renders: %w", name, err)
		}
		all = append(all, slices.DeleteFunc(objects, isForAnotherTime)...)
	}
	for _, object := range all {
		if object.GetNamespace() == "" && !clusterKind.MatchString(object.GetKind()) {
			object.SetNamespace(release.Namespace)
		}
	}
	return contents(all), nil
}

// clusterKind need not be complete: an object of any other cluster-scoped kind loses its namespace when it is installed.
var clusterKind = regexp.MustCompile(`^(Namespace|CustomResourceDefinition|APIService|ClusterRole.*|.*WebhookConfiguration)$`)

func (r Release) execute(chart *chartv2.Chart) (map[string]string, error) {
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(have *chartv2.Chart) bool { return have.Name() == wanted.Name }) {
			return nil, fmt.Errorf("%s needs the chart %s, and nothing is fetched: run helm dependency build", path.Join(r.Chart, "Chart.yaml"), wanted.Name)
		}
	}
	values, err := r.values()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, options, capabilities(), hasRemoteSchema(chart))
	if err != nil {
		return nil, err
	}
	return engine.Render(chart, scope)
}

func (r Release) values() (map[string]any, error) {
	values := map[string]any{}
	for _, file := range r.ValueFiles {
		data, err := yamlfile.ReadFile(file, yamlfile.MaxManifestSize)
		if err != nil {
			return nil, err
		}
		documents, err := yamlfile.Documents(file, data)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if document.Kind != yamlfile.Map {
				return nil, document.Errorf("a chart's values must be a map")
			}
			more, err := document.Object()
			if err != nil {
				return nil, err
			}
			values = loader.MergeMaps(values, more)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.Set)) {
		value, _ := json.Marshal(r.Set[key]) // It was read from YAML.
		if err := strvals.ParseJSON(key+"="+string(value), values); err != nil {
			return nil, fmt.Errorf("set %s: %w", yamlfile.Quote(key), err)
		}
	}
	return values, nil
}

// capabilities are those of the oldest control plane that kubechurn fetches, with cert-manager, for which it stands in.
func capabilities() *common.Capabilities {
	c := common.DefaultCapabilities.Copy()
	c.KubeVersion = common.KubeVersion{Version: "v1.34.0", Major: "1", Minor: "34"}
	c.APIVersions = slices.Concat(c.APIVersions, []string{"cert-manager.io/v1", "cert-manager.io/v1/Certificate", "cert-manager.io/v1/Issuer"})
	return c
}

// remoteReference is any that leaves the file, since a relative one is resolved against an $id that may be a URL,
// and any dialect but the standard's.
var remoteReference = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]|"\$schema"\s*:\s*"([^"]*)"`)

// hasRemoteSchema reports whether checking the values could make Helm fetch a schema.
func hasRemoteSchema(chart *chartv2.Chart) bool {
	isRemote := func(match [][]byte) bool { return !bytes.Contains(match[1], []byte("://json-schema.org/")) }
	return slices.ContainsFunc(remoteReference.FindAllSubmatch(chart.Schema, -1), isRemote) || slices.ContainsFunc(chart.Dependencies(), hasRemoteSchema)
}

// isForAnotherTime is true of a hook for a test, an upgrade, a rollback or a deletion.
func isForAnotherTime(object *unstructured.Unstructured) bool {
	hooks := object.GetAnnotations()["helm.sh/hook"]
	return hooks != "" && !strings.Contains(hooks, "install")
}
