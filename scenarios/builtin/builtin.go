// Package builtin embeds the built-in suite, apart from package scenarios so that the command links no test framework.
package builtin

import "embed"

// Files holds one scenario per YAML file, named after it.
//
//go:embed *.yaml
var Files embed.FS
