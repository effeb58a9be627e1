package scaffold

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Sample is a tenant's input as a user would apply it.
type Sample struct {
	// Labels are those of its Namespace, if it has one. They make a tenant.
	Labels map[string]string
	// Inputs have $(NAME) in their names, and no namespace where that was the tenant's.
	Inputs []scenario.Object
	// Secrets are the values for which the inputs have a $(SECRET_X).
	Secrets []SecretValue
}

// ReadSample reads a file of objects.
func ReadSample(path string) (sample Sample, err error) {
	nodes, err := yamlfile.ObjectsInFile(path)
	if err != nil {
		return sample, err
	}
	tenant, names := "", map[string]string{}
	var namespaces, ownNames []string
	for _, n := range nodes {
		object, err := n.Object()
		if err == nil {
			err = n.CheckObject(true)
		}
		switch name := n.TextAt("metadata", "name"); {
		case err != nil:
			return sample, err
		case n.TextAt("kind") == "Namespace" && tenant != "":
			return sample, n.Errorf("a sample is one tenant's, but this is a second Namespace")
		case n.TextAt("kind") == "Namespace":
			tenant, sample.Labels = name, (&unstructured.Unstructured{Object: object}).GetLabels()
		default:
			sample.Inputs, namespaces = append(sample.Inputs, asInput(object)), append(namespaces, n.TextAt("metadata", "namespace"))
			ownNames = append(ownNames, name)
			if len(names) == 0 {
				names[name] = "$(NAME)"
			} else if names[name] == "" {
				names[name] = "$(NAME)-" + name
			}
			sample.Inputs[len(sample.Inputs)-1]["metadata"].(scenario.Object)["name"] = names[name]
		}
	}
	if len(sample.Inputs) == 0 {
		return sample, yamlfile.Errorf(path, 0, "it holds no object to give a tenant")
	}
	for i, input := range sample.Inputs {
		generalise(input, "", tenant, names)
		sample.takeSecrets(input, ownNames[i])
		if tenant != "" && !slices.Contains([]string{"", tenant}, namespaces[i]) {
			input["metadata"].(scenario.Object)["namespace"] = namespaces[i]
		}
	}
	return sample, nil
}

// generalise puts variables in place of the references to the tenant and to the sample's own objects.
func generalise(value any, key, tenant string, names map[string]string) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = generalise(field, key, tenant, names)
		}
	case []any:
		for i, item := range value {
			value[i] = generalise(item, key, tenant, names)
		}
	case string:
		if isReference := key == "name" || strings.HasSuffix(key, "Name") || strings.HasSuffix(key, "Ref"); isReference && names[value] != "" {
			return names[value]
		}
		if value == tenant && tenant != "" {
			return "$(" + vars.Namespace + ")"
		}
	}
	return value
}

func asInput(sample scenario.Object) scenario.Object {
	input := vars.Escape(sample)
	delete(input, "status")
	if spec, has := input["spec"]; has && spec == nil {
		input["spec"] = scenario.Object{} // a fresh sample has only a comment there
	}
	old, _ := input["metadata"].(scenario.Object)
	// kubectl keeps a copy of the whole object there, a Secret's values included.
	if annotations, has := old["annotations"].(scenario.Object); has {
		if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
			delete(old, "annotations")
		}
	}
	metadata := scenario.Object{"name": "$(NAME)"}
	for _, key := range []string{"labels", "annotations"} {
		if old[key] != nil {
			metadata[key] = old[key]
		}
	}
	input["metadata"] = metadata
	return input
}
