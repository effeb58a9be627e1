// Package fakes supplies what a bare API server, such as envtest's, lacks:
//
//   - a namespace controller, which empties a deleted namespace, honours finalizers and then lets it go;
//   - a garbage collector, which follows owner references;
//   - a Deployment controller, which turns each Deployment into Ready Pods that answer HTTP on 127.0.0.1;
//   - a Node, on which any other Pod is scheduled and becomes Ready, and a storage driver.
//
// They cover custom resources whenever their definitions are installed. They delete objects and run no containers, so
// they are for throwaway control planes only.
//
// # Namespace controller
//
// It sends the real controller's requests, under that controller's account: a deletecollection for the Pods and then
// for each other kind, again every 8 s for what finalizers hold, then the five status conditions, then finalize. It skips
// kinds without objects, since no webhook would hear of those. Before finalizing it lists every kind on the server, so
// that a re-created namespace is empty. It differs from the real controller of Kubernetes 1.34 in these ways:
//
//   - It starts at once, and not after 5 s. It notices a removed finalizer at once, and not at the next poll.
//   - When only Pods remain, its conditions name their finalizers. The real ones say that nothing remains.
//   - It deletes a Pod on a node by name and at once, where a kubelet would end it within the grace period.
//   - It deletes a custom resource with a conversion webhook at the stored version, and not at the preferred one.
//
// # Garbage collector
//
// It follows owner references in background, foreground and orphan deletion, through chains, cycles, several owners,
// cluster-scoped owners and custom resources. An owner of an unknown kind, or of a version that is not served, keeps
// its dependents.
//
// # Deployments
//
// A Deployment owns its Pods directly, with no ReplicaSet between. The controller follows replicas and the template, writes
// the Deployment's status, and replaces a deleted Pod. A Pod that is relabelled out of the selector is replaced too, loses
// its owner reference and keeps running. Each Ready Pod is an HTTP server at 127.0.0.1, on the
// port that is written into its first container's first containerPort. The server closes with the Pod.
// It answers as [DescribePod] does, unless [Options] gives it a handler.
//
// # Node
//
// A Pod is bound to the Node "kubechurn" once it has no scheduling gate and its claims are bound. It then becomes Ready,
// with a loopback address at which nothing answers. A Job's Pod succeeds at once, and so does any other that is not
// restarted and has neither a port nor a readiness probe. Its status is written once, so a test may replace it
// afterwards. A deleted Pod goes at once. A command that is run in a Pod prints nothing and succeeds, and its log is
// empty.
//
// The storage driver makes a volume for a claim of any StorageClass, grows it with the claim, and deletes it as its
// reclaim policy says. There is a default class. Only kube-controller-manager asks for volumes and binds them, so without
// that a claim stays Pending.
//
// # Conformance
//
// The same cases run on the fakes and on conda-forge's kube-controller-manager, and must end alike:
//
//	KUBECHURN_CONFORMANCE=1 go test ./fakes -run Conformance
package fakes
