package observe

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestOpenMetricsIsRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `# TYPE build info
# HELP build A \"quoted\" word.
build_info{version="1 # {2}"} 1
# TYPE runs counter
# UNIT runs runs
runs_total{namespace="team-a"} 3 1700000000.5 # {trace="team-b"} 1 1700000000.25
runs_created{namespace="team-a"} 1700000000.5
# TYPE lag histogram
lag_bucket{le="+Inf"} 1 # {trace="a"} 0.5
lag_count 1 # {trace="a"} 0.5
lag_sum 0.5
# TYPE phase stateset
phase{phase="a\"} b"} 1
# EOF
`)
	}))
	defer server.Close()
	series, err := NewClient().Series(t.Context(), subject.Endpoint{URL: server.URL})
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(slices.Collect(maps.Keys(series))).To(ConsistOf(
		`build_info{version="1 # {2}"}`, `runs_total{namespace="team-a"}`, `runs_created{namespace="team-a"}`, `lag{}`, `phase{phase="a\"} b"}`))
}
