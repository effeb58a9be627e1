package history

import "slices"

// Claims is the resource of PersistentVolumeClaims.
const Claims = "persistentvolumeclaims"

// HoldsData reports whether data may go with an object of that resource, so that making it again does not undo its deletion.
func HoldsData(resource string) bool {
	return slices.Contains([]string{Claims, "persistentvolumes", "statefulsets.apps", "namespaces"}, resource)
}
