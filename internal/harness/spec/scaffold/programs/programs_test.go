package programs_test

import (
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold/programs"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// echod returns the program cmd/echod of a project that has those files too.
func echod(t *testing.T, more map[string]string) *programs.Program {
	files := map[string]string{"go.mod": "module example.com/echo/v2", "cmd/echod/main.go": "package main", "cmd/other/main.go": "package main"}
	maps.Copy(files, more)
	return programs.Find(filetest.Folder(t, files), []string{".", "cmd", "cmd/echod", "cmd/other", "make"})[0]
}

func TestOnlyMainPackagesThatAreBuiltCount(t *testing.T) {
	dir := filetest.Folder(t, map[string]string{
		"tools.go": "//go:build tools\n\npackage main", "a/a.go": "package a\nconst text = `\npackage main`",
		"b/main_test.go": "package main", "c/main.go": "//go:build linux\n\npackage main",
	})
	NewWithT(t).Expect(programs.Find(dir, []string{".", "a", "b", "c"})).To(ConsistOf(HaveField("Folder", "c")))
}

func TestAProgramIsBuiltInItsOwnModule(t *testing.T) {
	for module, want := range map[string]string{
		"go.mod":           "build -o bin/x ./cmd/echod",
		"cmd/go.mod":       "build -C cmd -o ../bin/x ./echod",
		"cmd/echod/go.mod": "build -C cmd/echod -o ../../bin/x .",
	} {
		p := echod(t, map[string]string{module: "module example.com/nested"})
		NewWithT(t).Expect(strings.Join(p.BuildArgs("./bin/x"), " ")).To(Equal(want))
	}
}

func TestTagsComeFromTheProjectsOwnBuild(t *testing.T) {
	for _, files := range []map[string]string{
		{"Makefile": "TAGS ?= a b\nTAGS ?= c\nbuild:\n\tCGO_ENABLED=0 \\\n\t  go build -tags \"$(TAGS) $(EXTRA)\" -ldflags '-X v=$(shell git describe)' ./cmd/echod\n"},
		{"Makefile": "T := a\nT += b\nifdef FAST\nT += c\nendif\nD = cmd/echod\nall:\n\t@$(GO) build $(FLAGS) -tags='${T}' -o $@ $(D)/main.go > log\n"},
		{"Makefile": "build-e2e:\n\tgo build -tags c ./cmd/echod\nall:\n\tgo build -tags d ./cmd/other\n\tcd cmd/echod && go build -tags a,b\n"},
		{"Makefile": "BUILD := $(GO) build -tags a,b\n", "make/bin.mk": "bin/%:\n\t$(BUILD) -o $@ ./cmd/$*\n"},
		{"Makefile": "all:\n\tgo install -tags c $(TOOL)\n\t# go build -tags c ./cmd/echod\n\tko build --tags c ./cmd/echod\n\tgo install -tags a,b ./cmd/...\n"},
		{"Makefile": "all:\n\tgo build -tags c ./cmd/echod\n", "Dockerfile": "ARG TAGS=\"a,b\"\nRUN go build -C cmd -tags \"${TAGS}\" ./echod\n"},
		{"Dockerfile": "RUN go build ./cmd/echod\n", "Dockerfile.debug": "RUN go build -tags c ./cmd/echod\n", "cmd/echod/Makefile": "all:\n\tgo build -tags a,b .\n"},
		{"hack/build.sh": "TAGS=${TAGS:-a,b}\nGOFLAGS=-tags=$TAGS go build \"$ROOT/cmd/echod\"\n"},
		{"hack/build.sh": "go build -tags a,b example.com/echo/v2/cmd/echod\n"},
		{".goreleaser.yaml": "builds: [{main: ./cmd/other, tags: [c]}, {main: ./cmd/echod, tags: [a, b]}]"},
		{"cmd/other/.goreleaser.yaml": "builds: [{tags: [c]}]", "Makefile": "all:\n\tgo build -tags a,b ./cmd/echod\n"},
		{".ko.yaml": "builds: [{dir: cmd/echod, flags: [-trimpath, -tags, 'a,b']}]"},
	} {
		NewWithT(t).Expect(echod(t, files)).To(And(HaveField("Tags", []string{"a", "b"}), HaveField("TagsUnknown", false)), "%v", files)
	}
}

func TestTagsThatAreComputedAreUnknown(t *testing.T) {
	for _, variable := range []string{"T = $(shell cat tags)", "T = $(if $(A),b,c)", "T = $(U) $(U) $(U) $(U)\nU = $(V) $(V) $(V)\nV = $(T) $(T)"} {
		p := echod(t, map[string]string{"Makefile": variable + "\nall:\n\tgo build -tags \"a $(T)\" ./cmd/echod\n"})
		NewWithT(t).Expect(p).To(And(HaveField("Tags", []string{"a"}), HaveField("TagsUnknown", true), HaveField("TagsFrom", "Makefile")), variable)
	}
}

func TestAProgramHasTheNamesOfItsExecutables(t *testing.T) {
	p := echod(t, map[string]string{
		"Makefile":   "all:\n\tgo build -o dist/shout-linux-amd64 ./cmd/echod\n\tgo build -o bin/call-$(ARCH) cmd/echod/*.go\n\tgo build -o bin/ ./cmd/echod\n",
		"Dockerfile": "ENTRYPOINT [\"/other\"]\nFROM scratch\nENTRYPOINT [ \"/bin/shout\", \"serve\" ]\n",
	})
	NewWithT(t).Expect(p).To(And(HaveField("Outputs", []string{"shout", "call"}), HaveField("IsEntrypoint", true)))
}
