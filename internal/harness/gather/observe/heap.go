package observe

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)$`)

// LiveHeap has a Go program collect its garbage, and returns the bytes that are left. It asks twice, since what is in
// a sync.Pool survives one collection.
func LiveHeap(ctx context.Context, c *endpoint.Client, base subject.Endpoint) (size int64, err error) {
	var profile []byte
	for range 2 {
		if profile, err = c.Fetch(ctx, Profile(base, "heap?gc=1&debug=1")); err != nil {
			return 0, err
		}
	}
	found := heapAlloc.FindSubmatch(profile)
	if found == nil {
		return 0, fmt.Errorf("%s serves no heap profile", endpoint.Printable(base.URL))
	}
	return strconv.ParseInt(string(found[1]), 10, 64)
}
