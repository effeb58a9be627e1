// Package render turns kustomizations and Helm charts into objects, without the network and within limits on memory and time.
package render

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// objectsIn reads rendered text as kubectl does, which lets the later of two equal keys win. Charts rely on that.
func objectsIn(text []byte) (objects []*unstructured.Unstructured, err error) {
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		object := &unstructured.Unstructured{}
		if err == nil {
			err = yaml.Unmarshal(document, &object.Object)
		}
		add := func(item runtime.Object) error {
			o := item.(*unstructured.Unstructured)
			if objects = append(objects, o); o.GetAPIVersion() == "" || o.GetKind() == "" {
				return errors.New("an object lacks its apiVersion or kind")
			}
			if o.GetName() == "" && o.GetGenerateName() == "" {
				return fmt.Errorf("a %s has no metadata.name", o.GetKind())
			}
			return nil
		}
		switch {
		case err != nil, len(object.Object) == 0:
		case object.IsList():
			err = object.EachListItem(add)
		default:
			err = add(object)
		}
		if err != nil {
			return nil, err
		}
	}
}

func contents(objects []*unstructured.Unstructured) []map[string]any {
	all := make([]map[string]any, len(objects))
	for i, object := range objects {
		all[i] = object.Object
	}
	return all
}

// clusterKind matches the common cluster-scoped kinds. It need not be complete, since any other loses its namespace
// when it is installed.
var clusterKind = regexp.MustCompile(`^(Namespace|CustomResourceDefinition|APIService|ClusterRole.*|.*WebhookConfiguration)$`)

// Place gives the namespace to the objects that name none, as helm install and kubectl apply do.
func Place(objects []map[string]any, namespace string) {
	for _, object := range objects {
		if o := (unstructured.Unstructured{Object: object}); o.GetNamespace() == "" && !clusterKind.MatchString(o.GetKind()) {
			o.SetNamespace(namespace)
		}
	}
}
