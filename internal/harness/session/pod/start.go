package pod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

// Start holds the arguments, environment and mounts for one start of a container.
type Start struct {
	Hostname string
	Args     []string
	Env      map[string]string
	// Mounts include an empty /tmp, /run and /dev/shm, which hide the sockets that the host has there.
	Mounts []child.Mount
	// Home is an empty folder of the host.
	Home string

	// apiVariables are the variables in Env that give the API server's address.
	apiVariables map[string]string
	// moveOwn rewrites mount paths in the subject file's arguments. MoveToHost sets it.
	moveOwn func(string) string
}

// Adapt expands the container's variables and volume paths in the arguments from the subject file, so that these work
// as the container's own do.
func (s Start) Adapt(own []string) (adapted []string) {
	env := map[string]string{}
	maps.Copy(env, s.apiVariables)
	maps.Copy(env, s.Env)
	for _, word := range own {
		word = reference.ReplaceAllStringFunc(word, func(found string) string {
			if found == "$$" {
				return found
			}
			return expand(found, env)
		})
		if s.moveOwn != nil {
			word = s.moveOwn(word)
		}
		adapted = append(adapted, word)
	}
	return adapted
}

// Prepare reads the environment afresh, as each start of a container does. own wins over the container's variables.
func (c *Container) Prepare(ctx context.Context, own map[string]string) (start Start, err error) {
	c.wroteSecret.Store(nil)
	if err := c.updateVolumes(ctx); err != nil {
		return start, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	start.Hostname = c.options.Pod.Name
	start.apiVariables = apiVariables(c.options.APIPort)
	if start.Env, err = c.environment(ctx, start.apiVariables, own); err != nil {
		return start, err
	}
	for _, arg := range c.spec.Args {
		start.Args = append(start.Args, expand(arg, start.Env))
	}
	layer := c.newLayer()
	start.Home = filepath.Join(layer, "home")
	start.Mounts, err = c.mounts(start.Env, layer)
	return start, errors.Join(err, os.MkdirAll(start.Home, 0o700))
}

// newLayer returns a new folder for what the container writes outside its volumes. As in a cluster, none of that
// survives a restart.
func (c *Container) newLayer() string {
	layers := filepath.Join(c.options.Dir, "layers")
	_ = os.RemoveAll(layers) // What is left goes with the session's folder.
	c.starts++
	return filepath.Join(layers, strconv.Itoa(c.starts))
}

// environment builds the container's variables. The manifest cannot override those for the API server, since there is
// no other server to reach.
func (c *Container) environment(ctx context.Context, api, own map[string]string) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range c.spec.EnvFrom {
		var data map[string][]byte
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = c.data(ctx, source{"secrets", ref.Name}, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			data, err = c.data(ctx, source{"configmaps", ref.Name}, ref.Optional)
		}
		if err != nil {
			return nil, fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	maps.Copy(env, api)
	maps.Copy(env, own)
	for _, variable := range c.spec.Env {
		if _, isOwn := own[variable.Name]; isOwn || api[variable.Name] != "" {
			continue
		}
		if err := c.define(ctx, env, variable); err != nil {
			return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
		}
	}
	return env, nil
}

func (c *Container) define(ctx context.Context, env map[string]string, variable corev1.EnvVar) error {
	fromKey := func(s source, key string, optional *bool) error {
		data, err := c.data(ctx, s, optional, key)
		if value, has := data[key]; has {
			env[variable.Name] = string(value)
		}
		return err
	}
	switch from := variable.ValueFrom; {
	case from == nil:
		env[variable.Name] = expand(variable.Value, env)
	case from.FieldRef != nil:
		env[variable.Name] = field(c.options.Pod, from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		env[variable.Name] = c.resourceField(from.ResourceFieldRef)
	case from.SecretKeyRef != nil:
		return fromKey(source{"secrets", from.SecretKeyRef.Name}, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		return fromKey(source{"configmaps", from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	}
	return nil
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand follows Kubernetes, which leaves a reference to an unknown variable as it is.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if value, known := env[found[2:len(found)-1]]; known {
			return value
		}
		return found
	})
}

func (c *Container) mounts(env map[string]string, layer string) ([]child.Mount, error) {
	var mounts []child.Mount
	taken := map[string]bool{}
	for _, m := range c.spec.VolumeMounts {
		for _, v := range c.volumes {
			if target := filepath.Clean("/" + m.MountPath); v.name == m.Name {
				source := filepath.Join(v.dir, filepath.Clean("/"+m.SubPath+expand(m.SubPathExpr, env)))
				mounts = append(mounts, child.Mount{Source: source, Target: target, ReadOnly: m.ReadOnly || v.projection != nil, Scratch: true})
				taken[target] = true
			}
		}
	}
	for _, target := range []string{"/tmp", "/run", "/dev/shm"} {
		if !taken[target] {
			mounts = append(mounts, child.Mount{Source: filepath.Join(layer, target), Target: target, Scratch: true})
		}
	}
	for _, m := range mounts {
		if _, err := os.Stat(m.Source); err != nil {
			if err := os.MkdirAll(m.Source, 0o755); err != nil {
				return nil, err
			}
		}
	}
	return mounts, nil
}
