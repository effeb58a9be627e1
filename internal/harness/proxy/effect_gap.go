package proxy

import "github.com/kubechurn/kubechurn/internal/harness/history"

// gap holds new lists and watches, silences the open watches, and at its end expires them with their events unread.
func gap() effect {
	return effect{
		selects:   func(r *history.Request) bool { return r.Verb == "list" || r.IsWatch() },
		onRequest: hang().onRequest,
		cut:       expireWatch().cut,
	}
}
