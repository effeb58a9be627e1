package yamlfile

import (
	"os"
	"slices"
	"strings"
)

// ObjectsInFile returns the Kubernetes objects in a file, with List kinds unpacked. It refuses any other document.
func ObjectsInFile(path string) ([]*Node, error) {
	documents, err := readDocuments(path)
	if err != nil {
		return nil, err
	}
	return unpack(documents)
}

// ObjectsInFolder is ObjectsInFile for a folder's YAML and JSON files, in name order.
// It passes over hidden files and those without objects, such as kustomization.yaml.
func ObjectsInFolder(dir string, subfolders bool) ([]*Node, error) {
	files, err := FilesIn(dir, subfolders)
	if err != nil {
		return nil, err
	}
	var objects []*Node
	for _, file := range files {
		found, err := objectsIfAny(file)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func objectsIfAny(path string) ([]*Node, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil
	}
	documents, err := readDocuments(path)
	if err != nil || !slices.ContainsFunc(documents, meantAsObject) {
		return nil, err
	}
	return unpack(documents)
}

func readDocuments(path string) ([]*Node, error) {
	data, err := ReadFile(path, MaxManifestSize)
	if err != nil {
		return nil, err
	}
	return Documents(path, data)
}

// meantAsObject reports whether a document looks like a Kubernetes object. It accepts one that lacks a key, so that the
// mistake is reported and not skipped.
func meantAsObject(n *Node) bool {
	typed := n.Get("kind") != nil || n.Get("apiVersion") != nil
	return !isKustomization(n) && (isList(n) || typed && n.Get("metadata") != nil)
}

func isKustomization(n *Node) bool {
	return n.TextAt("kind") == "Kustomization" && n.Get("spec") == nil || strings.HasPrefix(n.TextAt("apiVersion"), "kustomize.config.k8s.io/")
}

func isList(n *Node) bool {
	return strings.HasSuffix(n.TextAt("kind"), "List") && n.Get("items") != nil
}

func unpack(documents []*Node) ([]*Node, error) {
	var objects []*Node
	for _, n := range documents {
		switch {
		case n.Kind == Map && len(n.Children) == 0:
		case isKustomization(n):
			return nil, n.Errorf("this is a kustomization, not an object; list its folder as {kustomize: PATH}")
		case isList(n):
			items, err := unpackList(n)
			if err != nil {
				return nil, err
			}
			objects = append(objects, items...)
		default:
			if err := n.CheckObject(false); err != nil {
				return nil, err
			}
			objects = append(objects, n)
		}
	}
	return objects, nil
}

func unpackList(list *Node) ([]*Node, error) {
	items := list.Get("items")
	if items.Kind != List && items.Kind != Null {
		return nil, items.Errorf("items must be a list, not %s", items.describe())
	}
	// The API server leaves the type off the items of a ConfigMapList.
	kind := strings.TrimSuffix(list.TextAt("kind"), "List")
	for _, item := range items.Children {
		if kind != "" && item.Kind == Map && item.Get("kind") == nil && item.Get("apiVersion") == nil {
			item.add("apiVersion", &Node{Kind: Scalar, File: item.File, Line: item.Line, Text: list.TextAt("apiVersion")})
			item.add("kind", &Node{Kind: Scalar, File: item.File, Line: item.Line, Text: kind})
		}
	}
	return unpack(items.Children)
}
