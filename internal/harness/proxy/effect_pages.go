package proxy

import (
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// shortPages lowers a list's limit, so that the API server itself makes the pages and their tokens.
func shortPages(spec scenario.Fault) effect {
	return effect{
		selects: spec.Effect().Fits,
		onRequest: func(x *exchange, _ <-chan struct{}) bool {
			if limit, _ := strconv.Atoi(x.query.Get("limit")); limit == 0 || limit > spec.PageSize {
				x.query.Set("limit", strconv.Itoa(spec.PageSize))
				x.useQuery()
			}
			return true
		},
	}
}
