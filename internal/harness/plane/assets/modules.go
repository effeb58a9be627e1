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

const (
	etcdVersion       = "3.7.0"
	kubernetesMinor   = "37"
	kubernetesPatch   = "2"
	kubernetesVersion = "1." + kubernetesMinor + "." + kubernetesPatch
	stagingVersion    = "0." + kubernetesMinor + "." + kubernetesPatch
)

func moduleSource() source {
	return source{
		name: "source", version: kubernetesVersion + "-etcd-" + etcdVersion, programs: []string{apiServer, etcd},
		fetch: func(ctx context.Context, w *workshop) error {
			if err := needGo(); err != nil {
				return err
			}
			if err := buildEtcd(ctx, w); err != nil {
				return err
			}
			return buildAPIServer(ctx, w)
		},
	}
}

func needGo() error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("go is not on PATH")
	}
	return nil
}

func buildEtcd(ctx context.Context, w *workshop) error {
	w.say("Building etcd %s from its Go module (once; a minute or two)", etcdVersion)
	const module = "go.etcd.io/etcd/server/v3"
	if err := w.writeModule("require " + module + " v" + etcdVersion); err != nil {
		return err
	}
	_, err := w.goTool(ctx, "build", "-ldflags=-s -w", "-o", filepath.Join(w.out, etcd), module)
	return err
}

func buildAPIServer(ctx context.Context, w *workshop) error {
	w.say("Building kube-apiserver %s from its Go module (once; several minutes)", kubernetesVersion)
	const module = "k8s.io/kubernetes"
	upstream, err := w.moduleFile(ctx, module+"@v"+kubernetesVersion)
	if err != nil {
		return err
	}
	if err := w.writeModule("require " + module + " v" + kubernetesVersion + "\n" + replaceStaging(upstream)); err != nil {
		return err
	}
	// Without these the server calls itself v0.0.0-master.
	const stamp = " -X k8s.io/component-base/version."
	flags := "-ldflags=-s -w" + stamp + "gitVersion=v" + kubernetesVersion + stamp + "gitMajor=1" + stamp + "gitMinor=" + kubernetesMinor
	_, err = w.goTool(ctx, "build", flags, "-o", filepath.Join(w.out, apiServer), module+"/cmd/kube-apiserver")
	return err
}

// replaceStaging points each module that Kubernetes takes from its own tree at that module's release.
func replaceStaging(upstream string) string {
	var lines strings.Builder
	for _, match := range regexp.MustCompile(`(\S+) => \./staging/`).FindAllStringSubmatch(upstream, -1) {
		fmt.Fprintf(&lines, "replace %s => %[1]s v%s\n", match[1], stagingVersion)
	}
	return lines.String()
}

// moduleFile returns the go.mod of module@version.
func (w *workshop) moduleFile(ctx context.Context, module string) (string, error) {
	if err := w.writeModule(""); err != nil {
		return "", err
	}
	output, err := w.goTool(ctx, "list", "-m", "-f", "{{.GoMod}}", module)
	if err != nil {
		return "", err
	}
	output = strings.TrimSpace(output)
	content, err := os.ReadFile(output[strings.LastIndexByte(output, '\n')+1:])
	return string(content), err
}

func (w *workshop) writeModule(body string) error {
	return os.WriteFile(filepath.Join(w.dir, "go.mod"), []byte("module controlplane\n\ngo 1.26.0\n\n"+body+"\n"), 0o644)
}

// goTool overrides the settings that are meant for the caller's own builds.
func (w *workshop) goTool(ctx context.Context, args ...string) (string, error) {
	env := []string{
		"GOFLAGS=-mod=mod -buildvcs=false", "GOWORK=off", "GO111MODULE=on", "CGO_ENABLED=0",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, "GOTMPDIR=" + w.tmp,
	}
	return w.run(ctx, env, append([]string{"go"}, args...)...)
}
