package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const etcdVersion = "3.7.0"

func moduleSource(wanted versionChoice) source {
	version := wanted.or(newestVersion)
	return source{
		name: "source", version: version + "-etcd-" + etcdVersion, programs: []string{apiServer, etcd},
		fetch: func(ctx context.Context, w *buildDir) error {
			if err := needGo(); err != nil {
				return err
			}
			if err := buildEtcd(ctx, w); err != nil {
				return err
			}
			return buildKubernetes(ctx, w, apiServer, version)
		},
	}
}

func needGo() error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("go is not on PATH")
	}
	return nil
}

func buildEtcd(ctx context.Context, w *buildDir) error {
	w.say("Building etcd %s from its Go module (once; a minute or two)", etcdVersion)
	const module = "go.etcd.io/etcd/server/v3"
	if err := w.writeModule("require " + module + " v" + etcdVersion); err != nil {
		return err
	}
	_, err := w.goTool(ctx, "build", "-ldflags=-s -w", "-o", filepath.Join(w.out, etcd), module)
	return err
}

func buildKubernetes(ctx context.Context, w *buildDir, program, wanted string) error {
	const module = "k8s.io/kubernetes"
	version, upstream, err := w.resolveModule(ctx, module+"@v"+wanted)
	if err != nil {
		return err
	}
	w.say("Building %s %s from its Go module (once; several minutes)", program, version)
	if err := w.writeModule("require " + module + " " + version + "\n" + replaceStaging(upstream, version)); err != nil {
		return err
	}
	// Without these the server calls itself v0.0.0-master.
	const stamp = " -X k8s.io/component-base/version."
	flags := "-ldflags=-s -w" + stamp + "gitVersion=" + version + stamp + "gitMajor=1" + stamp + "gitMinor=" + strings.Split(wanted, ".")[1]
	_, err = w.goTool(ctx, "build", flags, "-o", filepath.Join(w.out, program), module+"/cmd/"+program)
	return err
}

// replaceStaging points each module that Kubernetes takes from its own tree at that module's release.
func replaceStaging(upstream, version string) string {
	var lines strings.Builder
	for _, match := range regexp.MustCompile(`(\S+) => \./staging/`).FindAllStringSubmatch(upstream, -1) {
		fmt.Fprintf(&lines, "replace %s => %[1]s v0.%s\n", match[1], strings.TrimPrefix(version, "v1."))
	}
	return lines.String()
}

// resolveModule returns the version that a query such as module@v1.34 stands for, and its go.mod.
func (w *buildDir) resolveModule(ctx context.Context, query string) (version, goMod string, err error) {
	if err := w.writeModule(""); err != nil {
		return "", "", err
	}
	output, err := w.goTool(ctx, "list", "-m", "-f", "{{.Version}} {{.GoMod}}", query)
	if err != nil {
		return "", "", err
	}
	output = strings.TrimSpace(output)
	version, path, _ := strings.Cut(output[strings.LastIndexByte(output, '\n')+1:], " ")
	content, err := os.ReadFile(path)
	return version, string(content), err
}

func (w *buildDir) writeModule(body string) error {
	return os.WriteFile(filepath.Join(w.dir, "go.mod"), []byte("module controlplane\n\ngo 1.26.0\n\n"+body+"\n"), 0o644)
}

// goTool runs the go command. It overrides the settings that are meant for the user's own builds.
func (w *buildDir) goTool(ctx context.Context, args ...string) (string, error) {
	env := []string{
		"GOFLAGS=-mod=mod -buildvcs=false", "GOWORK=off", "GO111MODULE=on", "CGO_ENABLED=0",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, "GOTMPDIR=" + w.tmp,
	}
	return w.run(ctx, env, append([]string{"go"}, args...)...)
}
