package specimen

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed testdata
var files embed.FS

// File names one of the specimens' subject files.
type File string

// The subject files. All but Restricted run the specimen as cluster admin.
const (
	Usual File = ""
	// Restricted grants only the permissions that the job itself needs.
	Restricted File = "restricted"
	// Bare names no endpoint, and promises no repair.
	Bare    File = "bare"
	Copying File = "copying"
	// Cleaning has inputs in the tenant, whose results must also go when it leaves.
	Cleaning File = "cleaning"
	// Granting has a probe for a cluster-scoped object.
	Granting   File = "granting"
	Replicated File = "replicated"
	// Pod runs it from a Deployment, with a webhook that fails closed.
	Pod File = "pod"
	// Operator is for package operator, which does another job than the rest.
	Operator File = "operator"
	// App is for package app. Refusing does not promise that an App shrinks.
	App      File = "app"
	Refusing File = "refusing"
	// Site is for package site. It has a Deployment, an optional CRD and a release before.
	Site File = "site"
	// Script runs echo.py, which takes --variant too.
	Script File = "script"
)

// WriteSubject writes the subject files into dir, which must exist, and returns the path of one. Except in Script,
// the first word of its command is a placeholder for a program that calls Main.
func WriteSubject(dir string, file File) (path string, err error) {
	all, err := fs.Sub(files, "testdata")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, string(cmp.Or(file, "subject"))+".yaml"), os.CopyFS(dir, all)
}
