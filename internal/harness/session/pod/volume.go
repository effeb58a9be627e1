package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

// volume is a folder of the host. Without a projection it starts empty.
type volume struct {
	name, dir  string
	projection *corev1.ProjectedVolumeSource
	// shown holds the current files by path, and generation counts the times that they have changed.
	shown      map[string]file
	generation int
}

type file struct {
	content string
	mode    fs.FileMode
}

// projectionOf converts a Secret, ConfigMap or Downward API volume to the equivalent projected one. It returns nil for
// a volume of any other type.
func projectionOf(v corev1.Volume) *corev1.ProjectedVolumeSource {
	only := func(mode *int32, p corev1.VolumeProjection) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{DefaultMode: mode, Sources: []corev1.VolumeProjection{p}}
	}
	switch {
	case v.Secret != nil:
		return only(v.Secret.DefaultMode, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret.SecretName}, Items: v.Secret.Items, Optional: v.Secret.Optional,
		}})
	case v.ConfigMap != nil:
		return only(v.ConfigMap.DefaultMode, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional,
		}})
	case v.DownwardAPI != nil:
		return only(v.DownwardAPI.DefaultMode, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}})
	}
	return v.Projected
}

// sourcesOf lists the objects whose changes a projection must follow.
func sourcesOf(projection *corev1.ProjectedVolumeSource, pod string) (sources []source) {
	if projection == nil {
		return nil
	}
	for _, p := range projection.Sources {
		switch {
		case p.Secret != nil:
			sources = append(sources, source{"secrets", p.Secret.Name})
		case p.ConfigMap != nil && p.ConfigMap.Name != cluster.RootCAName:
			sources = append(sources, source{"configmaps", p.ConfigMap.Name})
		case p.DownwardAPI != nil && slices.ContainsFunc(p.DownwardAPI.Items, mayChange):
			sources = append(sources, source{"pods", pod})
		}
	}
	return sources
}

func mayChange(item corev1.DownwardAPIVolumeFile) bool {
	return item.FieldRef != nil && (strings.HasPrefix(item.FieldRef.FieldPath, "metadata.labels") || strings.HasPrefix(item.FieldRef.FieldPath, "metadata.annotations"))
}

// updateVolumes brings the files of every volume up to date.
func (c *Container) updateVolumes(ctx context.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pod := c.options.Pod; slices.Contains(c.followed, source{"pods", pod.Name}) {
		if live, err := c.options.Typed.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{}); err == nil {
			pod.Labels, pod.Annotations = live.Labels, live.Annotations
		}
	}
	for _, v := range c.volumes {
		if v.projection == nil {
			continue
		}
		files, failure := c.filesOf(ctx, v.projection)
		if failure == nil {
			failure = v.writeFiles(files)
		}
		if failure != nil {
			err = cmp.Or(err, fmt.Errorf("volume %s: %w", v.name, failure))
		}
	}
	return err
}

func (c *Container) filesOf(ctx context.Context, projection *corev1.ProjectedVolumeSource) (files map[string]file, err error) {
	files = map[string]file{}
	add := func(path, content string, mode *int32) {
		// Whichever user the container names, the process runs as the files' owner.
		files[path] = file{content, fs.FileMode(*cmp.Or(mode, projection.DefaultMode, new(int32(0o644))) | 0o400)}
	}
	addKeys := func(s source, items []corev1.KeyToPath, optional *bool) error {
		var keys []string
		for _, item := range items {
			keys = append(keys, item.Key)
		}
		data, err := c.data(ctx, s, optional, keys...)
		for key, content := range data {
			if len(items) == 0 {
				add(key, string(content), nil)
			}
			for _, item := range items {
				if item.Key == key {
					add(item.Path, string(content), item.Mode)
				}
			}
		}
		return err
	}
	for _, p := range projection.Sources {
		switch {
		case p.Secret != nil:
			err = addKeys(source{"secrets", p.Secret.Name}, p.Secret.Items, p.Secret.Optional)
		case p.ConfigMap != nil:
			err = addKeys(source{"configmaps", p.ConfigMap.Name}, p.ConfigMap.Items, p.ConfigMap.Optional)
		case p.ServiceAccountToken != nil:
			var token string
			token, err = c.tokenFor(ctx, p.ServiceAccountToken.Audience)
			add(p.ServiceAccountToken.Path, token, nil)
		case p.DownwardAPI != nil:
			for _, item := range p.DownwardAPI.Items {
				if item.FieldRef != nil {
					add(item.Path, field(c.options.Pod, item.FieldRef.FieldPath), item.Mode)
				} else {
					add(item.Path, c.resourceField(item.ResourceFieldRef), item.Mode)
				}
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (c *Container) tokenFor(ctx context.Context, audience string) (string, error) {
	if audience == "" {
		return c.options.Token, nil
	}
	if c.audienceTokens[audience] == "" {
		namespace, name, _ := strings.Cut(AccountOf(c.options.Process), "/")
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: []string{audience}}}
		answer, err := c.options.Typed.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
		if err != nil {
			return "", err
		}
		c.audienceTokens[audience] = answer.Status.Token
	}
	return c.audienceTokens[audience], nil
}

// writeFiles replaces all files at once. It does so as a kubelet does, because file watchers rely on that sequence of
// events: each file is a link through ..data, which is pointed at a new folder before the old one is removed.
func (v *volume) writeFiles(files map[string]file) error {
	if v.shown != nil && maps.Equal(v.shown, files) {
		return nil
	}
	in := func(names ...string) string { return filepath.Join(v.dir, filepath.Join(names...)) }
	old, next := fmt.Sprint("..", v.generation), fmt.Sprint("..", v.generation+1)
	err := os.MkdirAll(in(next), 0o755)
	for path, f := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(in(next, path)), 0o755), os.WriteFile(in(next, path), []byte(f.content), f.mode))
	}
	if err = errors.Join(err, os.Symlink(next, in("..data_tmp")), os.Rename(in("..data_tmp"), in("..data"))); err != nil {
		return err
	}
	before, after := topNames(v.shown), topNames(files)
	for name := range after {
		if !before[name] {
			err = errors.Join(err, os.Symlink(filepath.Join("..data", name), in(name)))
		}
	}
	for name := range before {
		if !after[name] {
			err = errors.Join(err, os.Remove(in(name)))
		}
	}
	v.shown, v.generation = files, v.generation+1
	return errors.Join(err, os.RemoveAll(in(old)))
}

func topNames(files map[string]file) map[string]bool {
	names := map[string]bool{}
	for path := range files {
		name, _, _ := strings.Cut(filepath.Clean(path), "/")
		names[name] = true
	}
	return names
}
