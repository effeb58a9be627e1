package observe

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Series maps each series that a process exports, such as `name{label="value"}`, to its label values.
type Series map[string][]string

// expfmt is stricter than Prometheus's own scraper. It refuses a comment that is repeated or follows its samples, and what
// OpenMetrics adds: four types, other escapes, and after a value a timestamp in seconds or an exemplar. None of that
// names a series, so it is given only the samples, up to their values.
var (
	comment   = regexp.MustCompile(`(?m)^[ \t]*#.*$`)
	upToValue = regexp.MustCompile(`(?m)^((?:\w[\w:]* *)?\{(?:[^"}\n]|"(?:[^"\\\n]|\\.)*")*\} *\S+|\w[\w:]* +[^\s{]+) .*$`)

	distributionType = regexp.MustCompile(`(?m)^[ \t]*#[ \t]+TYPE[ \t]+"?(.+?)"?[ \t]+(?:histogram|summary)[ \t]*$`)
	distributionPart = regexp.MustCompile(`_(?:bucket|sum|count)$`)
)

// ReadSeries reads an endpoint in Prometheus's text format or in OpenMetrics. The samples of a histogram or a summary count
// as one series.
func ReadSeries(ctx context.Context, c *endpoint.Client, target subject.Endpoint) (Series, error) {
	body, err := c.Fetch(ctx, target)
	if err != nil {
		return nil, err
	}
	distributions := map[string]bool{}
	for _, match := range distributionType.FindAllSubmatch(body, -1) {
		distributions[string(match[1])] = true
	}
	body = append(upToValue.ReplaceAll(comment.ReplaceAll(body, nil), []byte("$1")), '\n')
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", endpoint.Printable(target.URL), err)
	}
	series := Series{}
	for name, family := range families {
		if whole := distributionPart.ReplaceAllString(name, ""); distributions[whole] {
			name = whole
		}
		for _, metric := range family.GetMetric() {
			var pairs, values []string
			for _, label := range metric.GetLabel() {
				if distributions[name] && (label.GetName() == model.BucketLabel || label.GetName() == model.QuantileLabel) {
					continue
				}
				pairs = append(pairs, fmt.Sprintf("%s=%q", label.GetName(), label.GetValue()))
				values = append(values, label.GetValue())
			}
			series[name+"{"+strings.Join(pairs, ",")+"}"] = values
		}
	}
	return series, nil
}

// Naming groups the series by the namespace that a label value names. It skips the series in before: they existed
// before any of the namespaces did, so they contain such a name only by chance.
func (s Series) Naming(namespaces []string, before Series) map[string][]string {
	naming := map[string][]string{}
	for series, values := range s {
		if _, old := before[series]; old {
			continue
		}
		for _, value := range values {
			if namespace := longestNamed(value, namespaces); namespace != "" && !slices.Contains(naming[namespace], series) {
				naming[namespace] = append(naming[namespace], series)
			}
		}
	}
	for _, series := range naming {
		slices.Sort(series)
	}
	return naming
}

// longestNamed prefers "team-a-2" to "team-a" in "queue-team-a-2".
func longestNamed(value string, namespaces []string) string {
	var longest string
	for _, namespace := range namespaces {
		if len(namespace) > len(longest) && containsWord(value, namespace) {
			longest = namespace
		}
	}
	return longest
}

func containsWord(text, word string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] >= 'a' && text[i] <= 'z' || text[i] >= '0' && text[i] <= '9')
	}
	for from := 0; ; from++ {
		found := strings.Index(text[from:], word)
		if found < 0 {
			return false
		}
		from += found
		if !inWord(from-1) && !inWord(from+len(word)) {
			return true
		}
	}
}
