package observe

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func seriesIn(t *testing.T, text string) ([]string, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	defer server.Close()
	series, err := ReadSeries(t.Context(), endpoint.NewClient(), subject.Endpoint{URL: server.URL})
	return slices.Collect(maps.Keys(series)), err
}

// A program that joins the output of two registries, or prints a header for each tenant, repeats its comments.
func TestRepeatedAndLateCommentsAreRead(t *testing.T) {
	g := NewWithT(t)
	g.Expect(seriesIn(t, `# HELP runs Runs.
# TYPE runs counter
runs{namespace="team-a"} 1
# TYPE lag summary
lag{namespace="team-a",quantile="0.5"} 1
lag_count{namespace="team-a"} 1
# HELP runs Other words.
  #  TYPE runs gauge
runs{namespace="team-b"} 1
lag_sum{namespace="team-b"} 1
# TYPE lag summary
late 1
# TYPE late gauge
late 2`)).To(ConsistOf(`runs{namespace="team-a"}`, `runs{namespace="team-b"}`, `lag{namespace="team-a"}`, `lag{namespace="team-b"}`, `late{}`))
	g.Expect(seriesIn(t, "# TYPE a gauge\n<html>")).Error().To(MatchError(ContainSubstring("line 2")))
}

func TestOpenMetricsIsRead(t *testing.T) {
	series, err := seriesIn(t, `# TYPE build info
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
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(series).To(ConsistOf(
		`build_info{version="1 # {2}"}`, `runs_total{namespace="team-a"}`, `runs_created{namespace="team-a"}`, `lag{}`, `phase{phase="a\"} b"}`))
}
