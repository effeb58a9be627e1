package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// MetricLeak is violated when series that name a former tenant are not dropped by the release deadline.
const MetricLeak = "metric-leak"

var metricLeakHelp = help{
	promise: "Series that name a former tenant are dropped.",
	judged: []string{
		"At the end, the metrics URL is read until no label value names a former tenant, or until the release deadline " +
			"has passed.",
		"A value names a namespace if it contains that name with no lower-case letter or digit on either side, as " +
			"team-a/web does.",
	},
	excused: []string{
		"Series that existed before the first step.",
	},
	checkedWhen: "Metrics were read of a process that had seen a tenant leave for good.",
	findings:    "Metric.",
	cannotSee: []string{
		"A process without a metrics URL, tenants that are labelled by UID or hash, or a tenant that is a member again at " +
			"the end.",
	},
	fix:   "Call DeletePartialMatch on removal.",
	rules: []section{releaseDeadlineRule, endpointsRule, pausesRule},
}

func (registry) MetricLeak() Check {
	return Check{ID: MetricLeak, help: metricLeakHelp, whyNotChecked: "no metrics were read of a process that had seen a tenant leave for good", judge: judgeSeries, waitUntil: awaitSeriesDropped}
}

func judgeSeries(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		m := e.Metrics
		if m == nil {
			return
		}
		if j.noteUnread(m.Unread); m.Unread != nil {
			return
		}
		if j.markObservable(); s.LastLeave() == 0 {
			return
		}
		if m.Total == 0 && len(m.Series) == 0 && h.FaultFreeSeries[history.ProcessOf(m.Process)] == 0 {
			j.noteUnread(&history.Unread{Cause: history.Failed, Why: fmt.Sprintf("the metrics of %s have no series, even while it serves a tenant: %s", m.Process, m.URL)})
			return
		}
		j.markCheckedIf(s.LastLeave() > s.Process(m.Process).StartedAt)
		for _, namespace := range slices.Sorted(maps.Keys(m.Series)) {
			if t, _ := s.Tenant(namespace); t.Former && s.Now > s.ReleaseDeadline(namespace).At {
				reportSeries(j, s, m.Process, namespace, m.Series[namespace])
			}
		}
	})
}

func reportSeries(j *judgement, s *model.State, process, namespace string, series []string) {
	t, _ := s.Tenant(namespace)
	byMetric := groupBy(series, metricOf)
	for _, metric := range slices.Sorted(maps.Keys(byMetric)) {
		j.report(s, result.Violation{
			Process: process, Namespace: namespace, Identity: result.Identity{Resource: metric},
			Message:  fmt.Sprintf("%s still exports %d series for %s %s after it left", process, len(series), namespace, rounded(s.Now-t.LeftAt)),
			Evidence: byMetric[metric], Owed: owedOnRelease(s, namespace, "its series must go"),
			LikelyCause: "removal does not delete the tenant's label values.",
		})
	}
}

var seriesSuffix = regexp.MustCompile(`(_bucket|_sum|_count|_created)?(\{.*)?$`)

func metricOf(series string) string { return seriesSuffix.ReplaceAllString(series, "") }

func awaitSeriesDropped(w *Wait, reading history.Event) time.Duration {
	if reading.Metrics == nil {
		return 0
	}
	until := w.answerDeadline(reading.Metrics.Unread)
	for namespace := range reading.Metrics.Series {
		if t, _ := w.state.Tenant(namespace); t.Former {
			until = max(until, w.state.ReleaseDeadline(namespace).At)
		}
	}
	return until
}
