package specimen

import "slices"

// terminatingStopsLoop returns at a Terminating namespace, where it should go on to the next.
func terminatingStopsLoop(k *copier) { k.loop(slices.Sort, isTerminating) }

// firstErrorStopsLoop returns the first error, and goes through the namespaces in a map's order.
func firstErrorStopsLoop(k *copier) {
	k.loop(func([]string) {}, func(err error) bool { return !isTerminating(err) })
}
