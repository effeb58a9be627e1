package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check scenario and subject files, or folders of them, without a cluster",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var problems error
			for _, path := range paths {
				files, err := filesAt(path)
				problems = errors.Join(problems, err)
				for _, file := range files {
					description, err := validate(file)
					if problems = errors.Join(problems, err); err == nil {
						cmd.Println(plain.Text(fmt.Sprintf("%s: valid %s", file, description)))
					}
				}
			}
			return problems
		},
	}
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	files, err := catalog.Files(path)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder holds no *.yaml, *.yml or *.json file", path)
	}
	return files, err
}

func validate(file string) (description string, err error) {
	if catalog.IsSubjectFile(file) {
		s, err := subject.Load(file)
		if err != nil {
			return "", err
		}
		return "subject " + s.Name, errors.Join(scaffold.CheckMarks(file), s.CheckKinds())
	}
	sc, err := scenario.Load(file)
	if err != nil {
		return "", err
	}
	return "scenario " + sc.Name, nil
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema [scenario|subject]",
		Short:     "Print the JSON Schema of scenario files (the default) or of subject files",
		Example:   "  kubechurn schema subject > kubechurn.schema.json",
		ValidArgs: []string{"scenario", "subject"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			schema := scenario.Schema
			if len(args) == 1 && args[0] == "subject" {
				schema = subject.Schema
			}
			_, err := cmd.OutOrStdout().Write(schema())
			return environmentError(err)
		},
	}
}
