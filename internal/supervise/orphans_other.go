//go:build !linux

package supervise

// adoptOrphans has no means here. The watchdogs still end what the worker started, but nothing waits for them.
func adoptOrphans() {}
