package render

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Release is one installation of a chart.
type Release struct {
	// Chart is a folder or an archive.
	Chart string
	// Name defaults to the chart's, and Namespace to default.
	Name, Namespace string
	ValueFiles      []string
	// Set is a map with keys as --set spells them, or nil. It wins over the files.
	Set *yamlfile.Node `json:"-"`
	// Kubernetes is the server's version. It defaults to that of the control plane that a run would start.
	Kubernetes string
	// CustomKinds are those that the server has gained before the chart is installed.
	CustomKinds []schema.GroupVersionKind
	// OnlyOwn leaves out the templates of the dependencies that come from a repository.
	OnlyOwn bool
}

// installation is a Release as it is handed to the process that renders it.
type installation struct {
	Release
	Flags []setFlag
}

// Helm returns what helm install would create, in its order: CRDs, pre-install hooks, templates and post-install hooks.
func Helm(release Release) (objects []map[string]any, err error) {
	if release.Kubernetes == "" {
		if release.Kubernetes, err = assets.ExpectedVersion(context.Background()); err != nil {
			return nil, err
		}
	}
	i := &installation{Release: release}
	if release.Set != nil {
		for _, entry := range release.Set.Children {
			i.Flags = append(i.Flags, setFlags(entry.Key, entry)...)
		}
	}
	return job{Chart: i, CPUTime: maxCPUTime}.run()
}

func (i *installation) render() ([]map[string]any, error) {
	chart, err := loader.Load(i.Chart)
	if err != nil {
		return nil, err
	}
	i.Name, i.Namespace = cmp.Or(i.Name, chart.Name()), cmp.Or(i.Namespace, "default")
	values, err := i.values()
	if err != nil {
		return nil, err
	}
	if err := chooseDependencies(chart, values); err != nil {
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
	// Helm installs the CRDs before it asks the server what it has.
	i.CustomKinds = append(i.CustomKinds, kinds.DefinedBy(contents(all))...)
	manifests, err := i.execute(chart, values)
	if err != nil {
		return nil, err
	}
	for _, manifest := range manifests {
		objects, err := objectsIn([]byte(manifest.Content))
		if err != nil {
			return nil, fmt.Errorf("in what %s renders: %w", manifest.Name, err)
		}
		all = append(all, objects...)
	}
	objects := contents(all)
	Place(objects, i.Namespace)
	return objects, nil
}

// execute renders the templates, and returns the documents that an install applies.
func (i *installation) execute(chart *chartv2.Chart, values map[string]any) ([]releaseutil.Manifest, error) {
	capabilities, err := i.capabilities()
	if err != nil {
		return nil, err
	}
	if wanted, have := chart.Metadata.KubeVersion, capabilities.KubeVersion.Version; wanted != "" && !chartutil.IsCompatibleRange(wanted, have) {
		return nil, fmt.Errorf("its kubeVersion is %s, and the control plane is %s: set KUBECHURN_KUBERNETES_VERSION to one that fits", yamlfile.Quote(wanted), have)
	}
	options := common.ReleaseOptions{Name: i.Name, Namespace: i.Namespace, Revision: 1, IsInstall: true}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, options, capabilities, hasRemoteSchema(chart))
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: boundedLoops()}.RenderWithContext(context.Background(), chart, scope)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool {
		return strings.HasSuffix(name, "NOTES.txt") || i.OnlyOwn && isFromRepository(chart, name)
	})
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	return slices.Concat(hooksFor(releasev1.HookPreInstall, hooks), manifests, hooksFor(releasev1.HookPostInstall, hooks)), err
}

func hooksFor(event releasev1.HookEvent, hooks []*releasev1.Hook) (manifests []releaseutil.Manifest) {
	for _, hook := range slices.SortedStableFunc(slices.Values(hooks), func(a, b *releasev1.Hook) int { return cmp.Compare(a.Weight, b.Weight) }) {
		if slices.Contains(hook.Events, event) {
			manifests = append(manifests, releaseutil.Manifest{Name: hook.Path, Content: hook.Manifest})
		}
	}
	return manifests
}

// capabilities are what Helm would discover on the server, and cert-manager, for which kubechurn stands in.
func (i *installation) capabilities() (*common.Capabilities, error) {
	v, err := version.ParseGeneric(i.Kubernetes)
	if err != nil {
		return nil, err
	}
	served := append(kinds.Builtin(int(v.Minor())), i.CustomKinds...)
	for _, kind := range []string{"Certificate", "Issuer", "ClusterIssuer"} {
		served = append(served, schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: kind})
	}
	var apis []string
	for _, kind := range served {
		apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	slices.Sort(apis)
	return &common.Capabilities{
		KubeVersion: common.KubeVersion{Version: fmt.Sprintf("v1.%d.%d", v.Minor(), v.Patch()), Major: "1", Minor: strconv.Itoa(int(v.Minor()))},
		APIVersions: slices.Compact(apis),
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}, nil
}

// remoteReference matches what could make Helm fetch a schema: any $ref that leaves the file (a relative one is
// resolved against an $id that may be a URL), and any $schema, whose value it captures.
var remoteReference = regexp.MustCompile(`"\$(?:ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]|"\$schema"\s*:\s*"([^"]*)"`)

// hasRemoteSchema reports whether checking the values could make Helm fetch a schema.
func hasRemoteSchema(chart *chartv2.Chart) bool {
	isRemote := func(match [][]byte) bool { return !bytes.Contains(match[1], []byte("://json-schema.org/")) }
	return slices.ContainsFunc(remoteReference.FindAllSubmatch(chart.Schema, -1), isRemote) || slices.ContainsFunc(chart.Dependencies(), hasRemoteSchema)
}
