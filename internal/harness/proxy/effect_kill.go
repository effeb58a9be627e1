package proxy

import "github.com/kubechurn/kubechurn/internal/harness/history"

// kill ends the caller's process between the API server's commit and its answer.
func kill() effect {
	return effect{onAnswer: func(x *exchange, response history.Response) {
		process := x.request.Process
		// Requests that are hit together share one kill. A second would kill the restarted process.
		_, _, _ = x.proxy.kills.Do(process, func() (any, error) {
			x.proxy.options.Kill(process)
			return nil, nil
		})
		x.lose(response)
	}}
}
