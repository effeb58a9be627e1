// Package purge is what the harness and the fake namespace controller agree on.
package purge

// Deferred is an annotation that keeps a deleted namespace's content. A real cluster leaves that alone for five seconds.
const Deferred = "kubechurn.io/purge-deferred"
