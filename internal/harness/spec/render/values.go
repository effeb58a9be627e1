package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// setFlag is one flag of helm install, such as --set with replicas=2.
type setFlag struct{ Name, Key, Value string }

var setParsers = map[string]func(string, map[string]any) error{
	"set": strvals.ParseInto, "set-string": strvals.ParseIntoString, "set-json": strvals.ParseJSON,
}

var (
	specialInKey   = regexp.MustCompile(`[\\.,=\[]`)
	specialInValue = regexp.MustCompile(`[\\,{]`)
)

// setFlags converts a value to the flags that a user of helm would type: --set, or --set-string if it is in quotes. A
// map or a list replaces what the value files have in its place.
func setFlags(key string, n *yamlfile.Node) []setFlag {
	switch n.Kind {
	case yamlfile.Null:
		return []setFlag{{"set", key, "null"}}
	case yamlfile.Map:
		flags := []setFlag{{"set-json", key, "{}"}}
		for _, child := range n.Children {
			flags = append(flags, setFlags(key+"."+specialInKey.ReplaceAllString(child.Key, `\$0`), child)...)
		}
		return flags
	case yamlfile.List:
		flags := []setFlag{{"set-json", key, "[]"}}
		for i, child := range n.Children {
			flags = append(flags, setFlags(fmt.Sprintf("%s[%d]", key, i), child)...)
		}
		return flags
	}
	text := specialInValue.ReplaceAllString(n.Text, `\$0`)
	if !n.IsBare() {
		return []setFlag{{"set-string", key, text}}
	}
	// To --set, no and off would be text, which a template takes for true.
	if b, isBoolean := yamlfile.Boolean(n.Text); isBoolean {
		text = strconv.FormatBool(b)
	}
	return []setFlag{{"set", key, text}}
}

// values merges the files and then the flags, as helm install does.
func (i *installation) values() (map[string]any, error) {
	values := map[string]any{}
	for _, file := range i.ValueFiles {
		data, err := yamlfile.ReadFile(file, yamlfile.MaxManifestSize)
		if err != nil {
			return nil, err
		}
		text, err := yamlfile.Text(file, data)
		if err != nil {
			return nil, err
		}
		more, err := loader.LoadValues(strings.NewReader(text))
		if err != nil {
			return nil, explainValues(file, data, err)
		}
		values = loader.MergeMaps(values, more)
	}
	for _, flag := range i.Flags {
		if err := setParsers[flag.Name](flag.Key+"="+flag.Value, values); err != nil {
			return nil, fmt.Errorf("set %s: %w", yamlfile.Quote(flag.Key), err)
		}
	}
	return values, nil
}

// explainValues adds the file to Helm's error. For a document that is no map, Helm names only Go types, and no line.
func explainValues(file string, data []byte, err error) error {
	documents, _ := yamlfile.Documents(file, data)
	for _, document := range documents {
		if document.Kind != yamlfile.Map {
			return document.Errorf("a chart's values must be a map")
		}
	}
	return yamlfile.Errorf(file, 0, "%w", err)
}
