package gather

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/secret"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// digestKey is never saved, so that no value can be guessed from its digest.
var digestKey = maphash.MakeSeed()

var (
	uidOrTime   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	date        = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
	unixTime    = regexp.MustCompile(`^(\d{10})(\d{3})*$`)
	progressKey = regexp.MustCompile("(?i)" + threshold.ProgressKeys)
)

// comparedMetadata is the metadata that is not the API server's own.
var comparedMetadata = []string{"name", "labels", "annotations", "finalizers", "ownerReferences"}

// digester reads objects into a form that is the same in every run, and for every tenant.
type digester struct {
	// tenants matches the names that stand for $(NAMESPACE), with the characters around them.
	tenants *regexp.Regexp
}

func digesterFor(tenants ...string) digester {
	longestFirst := slices.SortedFunc(slices.Values(tenants), func(a, b string) int { return len(b) - len(a) })
	return digester{regexp.MustCompile(`(^|[^a-z0-9])(?:` + strings.Join(longestFirst, "|") + `)($|[^a-z0-9])`)}
}

func (d digester) generalise(text string) string {
	return d.tenants.ReplaceAllString(generalise(text), "${1}$$(NAMESPACE)${2}")
}

// read returns an object's fields. A digest is the sum of the hashes of the field's values, so that the order of list
// items does not matter.
func (d digester) read(resource string, object *unstructured.Unstructured) history.ObjectContents {
	fields := map[string]history.FieldValue{}
	for key, value := range object.Object {
		switch field := resource + " ." + key; key {
		case "apiVersion", "kind":
		case "metadata":
			for _, kept := range comparedMetadata {
				d.add(fields, field+"."+kept, value.(map[string]any)[kept], kept == "annotations")
			}
		default:
			d.add(fields, field, value, key == "status")
		}
	}
	for field, value := range fields {
		if resource == "secrets" && (!strings.HasPrefix(field, "secrets .metadata.") || strings.HasPrefix(field, "secrets .metadata.annotations.")) {
			value.Values = nil
			fields[field] = value
		}
	}
	return history.ObjectContents{Resource: resource, Name: object.GetName(), Role: d.generalise(object.GetName()), Fields: fields}
}

func (d digester) add(fields map[string]history.FieldValue, field string, value any, skipProgressKeys bool) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			// Before Leases, a leader's lock was that annotation.
			if (!skipProgressKeys || !progressKey.MatchString(key)) && key != resourcelock.LeaderElectionRecordAnnotationKey {
				d.add(fields, field+"."+d.generalise(key), inner, skipProgressKeys)
			}
		}
	case []any:
		for _, item := range value {
			// Conditions are told apart by their type.
			inner, _ := item.(map[string]any)
			kind, _ := inner["type"].(string)
			d.add(fields, field+"["+d.generalise(kind)+"]", item, skipProgressKeys)
		}
	default:
		// A status may say that nothing has happened yet by a zero, just as well as by leaving the field out.
		if text := fmt.Sprint(value); !history.IsOfStatus(field) || text != "" && text != "0" {
			fields[field] = history.FieldValue{
				Digest: fields[field].Digest + maphash.String(digestKey, d.generalise(text)), Values: append(fields[field].Values, secret.Mask(text)),
				IsStamp: isStamp(text),
			}
		}
	}
}

// isStamp reports whether the text is a date, or about now in seconds or their fractions since 1970. Other numbers of that
// length, such as 1073741824, are sizes.
func isStamp(text string) bool {
	if match := unixTime.FindStringSubmatch(text); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		return time.Since(time.Unix(seconds, 0)).Abs() < 24*time.Hour
	}
	return date.MatchString(text)
}

// digestsOf adds up each field's digests over all the objects, whose order then does not matter.
func digestsOf(objects ...history.ObjectContents) map[string]string {
	sums, texts := map[string]uint64{}, map[string]string{}
	for _, o := range objects {
		for field, value := range o.Fields {
			sums[field] += value.Digest
		}
	}
	for field, sum := range sums {
		texts[field] = strconv.FormatUint(sum>>24, 36)
	}
	return texts
}

// digestsOfDistinct counts each value of a field once, so that the number of objects does not matter either.
func digestsOfDistinct(objects []history.ObjectContents) map[string]string {
	var distinct []history.ObjectContents
	seen := map[string][]uint64{}
	for _, o := range objects {
		for field, value := range o.Fields {
			if !slices.Contains(seen[field], value.Digest) {
				seen[field] = append(seen[field], value.Digest)
				distinct = append(distinct, history.ObjectContents{Fields: map[string]history.FieldValue{field: value}})
			}
		}
	}
	return digestsOf(distinct...)
}

// generalise replaces what differs from run to run: the names and values of work, UIDs and timestamps.
func generalise(text string) string { return uidOrTime.ReplaceAllString(probe.Generalise(text), "*") }
