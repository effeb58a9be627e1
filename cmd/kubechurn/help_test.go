package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func commandsByName() map[string]*cobra.Command {
	root := rootCommand()
	commands := map[string]*cobra.Command{root.Name(): root}
	for _, cmd := range root.Commands() {
		commands[cmd.Name()] = cmd
	}
	return commands
}

func TestEachHelpFileIsShownByItsCommand(t *testing.T) {
	files, _ := fs.Glob(helpTexts, "help/*")
	for _, file := range files {
		text, _ := helpTexts.ReadFile(file)
		cmd := commandsByName()[strings.TrimSuffix(path.Base(file), ".txt")]
		if cmd == nil || !strings.Contains(cmd.Long, string(text)) {
			t.Errorf("no command shows %s", file)
		}
	}
}

func TestEachFlagIsDescribedAndEachDescribedFlagExists(t *testing.T) {
	// The first four are flags of Helm, kubebuilder and a controller-runtime manager.
	known := []string{"set", "set-string", "namespaced", "leader-elect", "help"}
	for name, cmd := range commandsByName() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if known = append(known, flag.Name); flag.Usage == "" {
				t.Errorf("%s --%s has no description", name, flag.Name)
			}
		})
	}
	wantKnown := func(t *testing.T, where, pattern, text string) {
		for _, flag := range matches(pattern, text) {
			if !slices.Contains(known, flag) {
				t.Errorf("%s mentions --%s, which no command has", where, flag)
			}
		}
	}
	for name, cmd := range commandsByName() {
		wantKnown(t, "the help of "+name, `\s--([a-z][a-z0-9-]*)`, cmd.Long+"\n"+cmd.Example)
	}
	eachPage(t, func(t *testing.T, path, text string) {
		if !isExample(path) {
			wantKnown(t, path, "`--([a-z][a-z0-9-]*)", text)
		}
	})
}

func TestTheSchemasDescribeEveryKey(t *testing.T) {
	keys := 0
	var walk func(value any)
	walk = func(value any) {
		switch v := value.(type) {
		case []any:
			for _, item := range v {
				walk(item)
			}
		case map[string]any:
			// kubechurn's own maps allow no further keys. The others are Kubernetes objects.
			if properties, _ := v["properties"].(map[string]any); v["additionalProperties"] == false {
				for key, property := range properties {
					if keys++; property.(map[string]any)["description"] == nil {
						t.Errorf("the key %s has no description", key)
					}
				}
			}
			walk(slices.Collect(maps.Values(v)))
		}
	}
	for _, text := range [][]byte{scenario.Schema(), subject.Schema()} {
		var schema any
		if err := json.Unmarshal(text, &schema); err != nil {
			t.Fatal(err)
		}
		walk(schema)
	}
	if keys == 0 {
		t.Error("the schemas have no keys")
	}
}

func TestTheHelpOfReportListsEveryFieldOfReportJSON(t *testing.T) {
	_, section, _ := strings.Cut(commandsByName()["report"].Long, "\nreport.json\n")
	// A line of the list is indented by four spaces, and starts with the names of its fields.
	listed := strings.Split(strings.Join(matches(`(?m)^    (\w+(?:, \w+)*)(?:  |$)`, section), ", "), ", ")
	for _, value := range []any{result.Report{}, result.Finding{}, result.Scenario{}, result.Violation{}} {
		for field := range reflect.TypeOf(value).Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && key != "-" && !slices.Contains(listed, key) {
				t.Errorf("kubechurn report --help lacks %q of %T", key, value)
			}
		}
	}
}
