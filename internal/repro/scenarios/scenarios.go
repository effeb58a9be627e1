// Package scenarios embeds the scenarios that reproduce the historic bugs. It is apart from package repro so that
// finding a scenario by name does not link the reference controller.
package scenarios

import "embed"

// Dir is where the files are in the repository, which reports show.
const Dir = "internal/repro/scenarios/"

// Files holds one scenario per YAML file, named after it.
//
//go:embed *.yaml
var Files embed.FS
