// Package observe measures a running subject from outside: its goroutines, descriptors, memory and metric series.
package observe

import (
	"context"
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Profile returns one of the pprof handlers under a base URL.
func Profile(base subject.Endpoint, name string) subject.Endpoint {
	base.URL = strings.TrimSuffix(strings.TrimRight(base.URL, "/"), "/debug/pprof") + "/debug/pprof/" + name
	return base
}

// Goroutines reads a process's goroutines from the base URL of its pprof handlers. It asks for the text dump,
// because only that says where each goroutine was created.
func Goroutines(ctx context.Context, c *endpoint.Client, base subject.Endpoint, module goruntime.Module) ([]goruntime.StackCount, error) {
	base = Profile(base, "goroutine?debug=2")
	dump, err := c.Fetch(ctx, base)
	if err != nil {
		return nil, err
	}
	stacks := goruntime.ParseDump(string(dump), module)
	if len(stacks) == 0 {
		return nil, fmt.Errorf("GET %s: the answer is no goroutine dump", endpoint.Printable(base.URL))
	}
	return stacks, nil
}
