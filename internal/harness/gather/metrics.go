package gather

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// metrics reads the series at the start and, if some tenant has left, at the end.
func metrics(s *session.Session, listeners *listeners) Collector {
	before := map[string]observe.Series{}
	read := func(ctx context.Context, process *launch.Process, atStart bool) *history.Metrics {
		m := &history.Metrics{Process: process.Name}
		if process.Metrics == nil {
			m.Unread = notOffered(process.Name + " has no metrics in the subject file")
			return m
		}
		series, err := observe.ReadSeries(ctx, s.Prober.HTTP, *process.Metrics)
		if err != nil {
			m.Unread = &history.Unread{Cause: history.Failed, Why: fmt.Sprintf("the metrics of %s could not be read: %v", process.Name, err)}
			return m
		}
		if atStart {
			before[process.Name] = series
		}
		m.URL, m.Total, m.Unread = endpoint.Printable(process.Metrics.URL), len(series), listeners.checkMetrics(process)
		if m.Unread == nil {
			m.Series = series.Naming(s.Namespaces.Made(), before[process.Name])
		}
		return m
	}
	return func(m Moment) (readings []Reading) {
		if m.Occasion != AtStart && (m.Occasion != AtEnd || live.Ask(s.Recorder, (*model.State).LastLeave) == 0) {
			return nil
		}
		for _, process := range s.Group.UnderTest() {
			readings = append(readings, readingOf("metrics", process, func(ctx context.Context, _ bool) ([]history.Event, error) {
				return []history.Event{{Metrics: read(ctx, process, m.Occasion == AtStart)}}, nil
			}))
		}
		return readings
	}
}
