package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

const (
	podDialTimeout    = 5 * time.Second
	specializeTimeout = 10 * time.Second
	buildTimeout      = 5 * time.Minute
	maxReply          = 16 << 10
)

// Address returns where a pod listens, or "" if it is not ready.
func Address(pod *corev1.Pod) string {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	ports := pod.Spec.Containers[0].Ports
	if !ready || pod.DeletionTimestamp != nil || pod.Status.PodIP == "" || len(ports) == 0 {
		return ""
	}
	return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(ports[0].ContainerPort)))
}

// Serves reports whether a pod is ready, belongs to the owner and runs the image.
func Serves(pod *corev1.Pod, owner Owner, image string) bool {
	return owner.Owns(pod) && pod.Spec.Containers[0].Image == image && Address(pod) != ""
}

// FirstPod returns the accepted pod with the lowest name, or nil. A retry thus picks the same one.
func FirstPod(pods tenancy.Lister[*corev1.Pod], accept func(*corev1.Pod) bool) *corev1.Pod {
	accepted := pods.Filter(accept)
	if len(accepted) == 0 {
		return nil
	}
	return slices.MinFunc(accepted, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
}

// NewTransport returns a transport that keeps no idle connection, so none outlives a tenant.
func NewTransport() *http.Transport {
	return &http.Transport{DialContext: (&net.Dialer{Timeout: podDialTimeout}).DialContext, DisableKeepAlives: true}
}

// PodClient calls the servers in function and builder pods.
type PodClient struct{ http http.Client }

// NewPodClient returns a client that follows no redirect: a pod runs a tenant's code.
func NewPodClient() *PodClient {
	return &PodClient{http.Client{
		Transport:     NewTransport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Specialize loads a function into a pod of its environment. Repeating it is harmless.
func (c *PodClient) Specialize(ctx context.Context, pod *corev1.Pod, function string) error {
	ctx, cancel := context.WithTimeout(ctx, specializeTimeout)
	defer cancel()
	status, reply, err := c.post(ctx, pod, "/specialize", map[string]string{"function": function})
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("pod %s answered %d to specialize: %q", pod.Name, status, reply)
	}
	return err
}

// Build is a builder's verdict on some source: an artifact, or else a log.
type Build struct {
	Artifact string `json:"artifact"`
	Log      string `json:"-"`
}

// Build has a builder pod build some source. An error means that there was no verdict.
func (c *PodClient) Build(ctx context.Context, pod *corev1.Pod, source string) (Build, error) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	status, reply, err := c.post(ctx, pod, "/build", map[string]string{"source": source})
	if err != nil {
		return Build{}, err
	}
	if status == http.StatusUnprocessableEntity {
		return Build{Log: string(bytes.TrimSpace(reply))}, nil
	}
	var build Build
	if status != http.StatusOK || json.Unmarshal(reply, &build) != nil || build.Artifact == "" {
		return Build{}, fmt.Errorf("pod %s answered %d to build: %q", pod.Name, status, reply)
	}
	return build, nil
}

func (c *PodClient) post(ctx context.Context, pod *corev1.Pod, path string, fields map[string]string) (int, []byte, error) {
	body, err := json.Marshal(fields)
	if err != nil {
		return 0, nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+Address(pod)+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	return resp.StatusCode, reply, err
}
