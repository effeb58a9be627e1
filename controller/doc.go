// Package controller is a lifecycle library: it runs per-namespace work for as long as a namespace is a tenant, and
// stops all of it when the namespace leaves. It does not depend on the harness.
//
// A [Manager] watches namespaces. When one becomes a tenant, it calls each [Subscriber] with a context and a [Tenant].
// The subscriber's Add starts its work and returns. Whatever it starts through [Watch], [Tenant.Go] or the context ends
// with the tenant, so Remove is needed only for state that is kept elsewhere, such as a routing table.
//
// Call [Manager.Start], or add the manager to a controller-runtime manager. It needs list and watch on namespaces, and on
// whatever its subscribers watch.
//
// # Guarantees
//
//   - A namespace is a tenant while it matches the selector and is not being deleted. A relist finds the changes that a
//     broken watch missed, including a namespace that was deleted and made again.
//   - Subscribers run in parallel, and so do tenants. A slow Add, Remove or handler delays no other subscriber.
//   - For one subscriber and one namespace name, Add and Remove strictly alternate. A late clean-up therefore cannot hit
//     a successor, and state may be kept by name. Remove also follows a failed Add.
//   - A subscriber's handlers for one tenant run one at a time and in order. None starts once removal has begun.
//   - Removal cancels the context, even during a sync or a back-off. It waits for handlers and goroutines, and then calls
//     Remove. [Manager.IsTenant] is false from when it begins.
//   - The subscribers of a tenant share one watch for each distinct [Resource].
//
// # Failures
//
// A subscriber fails when Add returns an error, when a cache misses [Options.SyncDeadline], or when Add, a handler or a
// goroutine of [Tenant.Go] panics. That subscriber alone is stopped, removed and added again, after a back-off of up to
// five minutes. The tenant's watches keep trying meanwhile, so a list that is slower than the deadline still completes.
// [Manager.Tenants] gives each tenant's [Phase] and errors, which wrap the API server's.
//
// # Endpoints
//
// [Manager.Handler] serves these without authentication, so keep it on a private address:
//
//	/healthz       200
//	/readyz        200 once namespaces have been listed, even if a tenant has failed
//	/tenants       Manager.Tenants as JSON
//	/metrics       lifecycle_tenants{phase}, lifecycle_tenant_failed_subscribers{namespace}, Go and process metrics
//	/debug/pprof/  Go's profiles
//
// # How it watches
//
// The library has its own list-and-watch loop, because client-go's informer is made to be started once per process. That
// one costs nine goroutines, hides why it cannot sync, and cannot be cancelled while it backs off from a 429.
//
//   - A cache starts with one streaming list from the API server's cache. If that fails, plain and streaming lists alternate.
//   - A request that fails or is cut is retried after 25 ms, growing by half up to 5 s, or after a Retry-After of up to a minute.
//   - A request that hangs is abandoned after 5 s, doubling up to 2 minutes.
//   - Every watch is renewed within 70 s, so a silent one is noticed.
//   - After 410 Gone it makes a consistent list, and tells the handlers of the changes that they missed.
//   - At most two connections are dialled at once. There is no client-side rate limit, whatever the rest.Config says.
//
// # Limits
//
//   - Caches have no indexes and no periodic resync, and drop managedFields. They hold only namespaced, typed objects.
//   - A first list may be slightly stale. The watch then catches up.
//   - Events for a blocked handler queue without bound.
//   - A goroutine that ignores its context keeps its tenant [Removing]. That holds up the same subscriber for a successor
//     of the same name, and keeps Start from returning.
//   - Over HTTP/1.1, each watch takes a connection.
package controller
