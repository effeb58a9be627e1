package proxy_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/proxy"
)

type call func(context.Context, typedv1.ConfigMapInterface) error

func getOne(ctx context.Context, maps typedv1.ConfigMapInterface) error {
	_, err := maps.Get(ctx, "m0", metav1.GetOptions{})
	return err
}

func listAll(ctx context.Context, maps typedv1.ConfigMapInterface) error {
	_, err := maps.List(ctx, metav1.ListOptions{})
	return err
}

func updateOne(ctx context.Context, maps typedv1.ConfigMapInterface) error {
	changed := configMap("m0")
	changed.Data = map[string]string{"at": time.Now().String()}
	_, err := maps.Update(ctx, changed, metav1.UpdateOptions{})
	return err
}

func BenchmarkRequest(b *testing.B) {
	for _, w := range []wire{{protobuf: true}, {}, {http1: true}} {
		r := newRig(b, w)
		r.put(numbered("m", 100)...)
		b.Run(w.String()+"/get", func(b *testing.B) { r.compare(b, getOne) })
		b.Run(w.String()+"/list100", func(b *testing.B) { r.compare(b, listAll) })
		b.Run(w.String()+"/update", func(b *testing.B) { r.compare(b, updateOne) })
	}
}

// BenchmarkBesideWatches holds 8 watches for each of 1,000 tenants. What a watch costs includes the client's end.
func BenchmarkBesideWatches(b *testing.B) {
	const watches = 8000
	r := newRig(b, wire{protobuf: true}, func(options *proxy.Options) { options.MaxStreams = watches + 1 })
	r.put("m0")
	client := r.client(r.config(subject))
	list, err := client.Secrets(r.namespace).List(r.ctx, from(""))
	r.Expect(err).NotTo(HaveOccurred())

	goroutines, memory := runtime.NumGoroutine(), memoryInUse()
	var opening errgroup.Group
	opening.SetLimit(100)
	for i := range watches {
		opening.Go(func() error {
			_, err := client.RESTClient().Get().Namespace(fmt.Sprint("tenant-", i/8)).Resource("secrets").
				Param("watch", "true").Param("resourceVersion", list.ResourceVersion).Stream(r.ctx)
			return err
		})
	}
	r.Expect(opening.Wait()).To(Succeed())
	goroutines, memory = runtime.NumGoroutine()-goroutines, memoryInUse()-memory

	// Like the direct calls, the proxied ones share no connection with the watches.
	r.compare(b, getOne)
	r.Expect(r.openWatches()).To(Equal(watches))
	b.ReportMetric(float64(goroutines)/watches, "goroutines/watch")
	b.ReportMetric(memory/watches/1024, "KiB/watch")
}

func BenchmarkStartAndClose(b *testing.B) {
	options := proxy.Options{Upstream: shared.upstream, Processes: []string{subject}, Record: new(eventLog).record}
	for b.Loop() {
		p, err := proxy.Start(options)
		if err != nil {
			b.Fatal(err)
		}
		p.Close()
	}
}

// compare alternates direct and proxied calls, so that both meet the same load, and reports their medians.
func (r *rig) compare(b *testing.B, do call) {
	config := rest.AnonymousClientConfig(shared.Config)
	config.BearerToken, config.QPS, config.ContentType = shared.token, -1, r.config(subject).ContentType
	config.NextProtos = pick(r.http1, []string{"http/1.1"}, nil)
	routes := []typedv1.ConfigMapInterface{r.client(config).ConfigMaps(r.namespace), r.maps}
	var took [2][]time.Duration
	for b.Loop() {
		for i, route := range routes {
			start := time.Now()
			if err := do(b.Context(), route); err != nil {
				b.Fatal(err)
			}
			took[i] = append(took[i], time.Since(start))
		}
	}
	direct, proxied := medianMicroseconds(took[0]), medianMicroseconds(took[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct, "direct-µs")
	b.ReportMetric(proxied, "proxied-µs")
	b.ReportMetric(proxied/direct, "proxied/direct")
}

func medianMicroseconds(samples []time.Duration) float64 {
	slices.Sort(samples)
	return float64(samples[len(samples)/2].Microseconds())
}

func memoryInUse() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}
