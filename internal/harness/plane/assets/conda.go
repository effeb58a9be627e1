package assets

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// condaSource installs kube-apiserver from conda-forge. It builds etcd, because conda-forge's is too old for streaming
// lists.
func condaSource(wanted versionChoice) source {
	version := wanted.or(condaVersion)
	return source{
		name: "conda", version: version + "-etcd-" + etcdVersion, programs: []string{apiServer, etcd},
		fetch: func(ctx context.Context, w *buildDir) error {
			if err := needGo(); err != nil {
				return err
			}
			if err := installFromConda(ctx, w, apiServer, version); err != nil {
				return err
			}
			return buildEtcd(ctx, w)
		},
	}
}

func installFromConda(ctx context.Context, w *buildDir, program, version string) error {
	tool, err := condaTool()
	if err != nil {
		return err
	}
	w.say("Installing %s %s from conda-forge with %s", program, version, tool)
	prefix := filepath.Join(w.dir, "env")
	// The programs need only the system's C library.
	_, err = w.run(ctx, nil, tool, "create", "--yes", "--quiet", "--prefix", prefix, "--no-deps",
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+version)
	if err != nil {
		return err
	}
	return copyProgram(filepath.Join(prefix, "bin", program), filepath.Join(w.out, program))
}

func condaTool() (string, error) {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err == nil {
			return tool, nil
		}
	}
	return "", errors.New("none of micromamba, mamba and conda is on PATH")
}

// copyProgram copies an executable. Moving would not do, since the file may be a link into conda's own cache.
func copyProgram(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
