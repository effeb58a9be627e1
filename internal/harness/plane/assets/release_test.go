package assets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

func archive(g *WithT) []byte {
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	files := tar.NewWriter(compressed)
	for _, name := range []string{apiServer, etcd, "kubectl"} {
		content := program + "# " + name
		g.Expect(files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(content))})).To(Succeed())
		g.Expect(files.Write([]byte(content))).To(Equal(len(content)))
	}
	g.Expect(files.Close()).To(Succeed())
	g.Expect(compressed.Close()).To(Succeed())
	return buffer.Bytes()
}

// loopbackRelease is the release source on an index that promises content, and leaves its delivery to serve.
func loopbackRelease(t *testing.T, content []byte, serve http.HandlerFunc) []source {
	mux := http.NewServeMux()
	mux.Handle("/archive", serve)
	mux.HandleFunc("/index", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "releases:\n  v%s.1:\n    envtest-v%[1]s.1-%s.tar.gz: {hash: '%x', selfLink: 'http://%s/archive'}\n",
			minorOf(newestVersion), platform, sha512.Sum512(content), r.Host)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return []source{releaseSource("", server.URL+"/index")}
}

func TestReleaseIsDownloaded(t *testing.T) {
	g, _ := isolate(t)
	content := archive(g)
	binaries, err := find(t.Context(), nil, "", loopbackRelease(t, content, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(binaries).To(from("release"))
	g.Expect(os.ReadFile(binaries.APIServer)).To(HaveSuffix("# kube-apiserver"))
	g.Expect(os.ReadFile(binaries.Etcd)).To(HaveSuffix("# etcd"))
}

func TestCorruptReleaseIsRefused(t *testing.T) {
	g, cacheDir := isolate(t)
	content := archive(g)
	_, err := find(t.Context(), nil, "", loopbackRelease(t, content, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content[1:]) }))
	g.Expect(err).To(MatchError(ContainSubstring("checksum mismatch")))
	g.Expect(os.ReadDir(cacheDir)).To(onlyLocks())
}

func TestStalledDownloadIsCancelled(t *testing.T) {
	g, cacheDir := isolate(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hungUp := make(chan struct{})
	_, err := find(ctx, nil, "", loopbackRelease(t, nil, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
		close(hungUp)
	}))
	g.Expect(err).To(MatchError(context.Canceled))
	g.Eventually(hungUp).Should(BeClosed())
	g.Expect(os.ReadDir(cacheDir)).To(onlyLocks())
}
