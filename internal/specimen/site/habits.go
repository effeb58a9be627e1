package site

// Habits say how a variant differs from the plain one, which is the zero value.
type Habits struct {
	// Previous makes it the release before, which writes the ConfigMap in its old form and migrates nothing.
	Previous bool

	// The habits in this group are correct.

	// Adopts takes over an object of a child's name that has no controller.
	Adopts bool
	// ReportsFailedJob does not retry a failed Job, and says so with the condition Failed.
	ReportsFailedJob bool
	// Elects turns leader election on.
	Elects bool
	// OverwritesData removes the keys of the ConfigMap that it did not write.
	OverwritesData bool
	// GeneratesSecret adds a child with a generated name. That is correct only together with Elects.
	GeneratesSecret bool

	// These are mistakes with the Theme.

	// IgnoresLateTheme neither watches Themes nor retries a Site whose Theme is missing.
	IgnoresLateTheme bool
	// CleanUpNeedsTheme holds no Theme, although its clean-up fails without one.
	CleanUpNeedsTheme bool
	// WaitsForThemeToGo keeps a Site's finalizer for as long as its Theme is not deleted.
	WaitsForThemeToGo bool
	// ForgetsHeldTheme does not look at a Theme again when a Site has gone.
	ForgetsHeldTheme bool

	// These are mistakes with what belongs to others.

	// PrunesByLabel takes every ConfigMap with its labels for its own.
	PrunesByLabel bool
	// CleansUpByName deletes the ConfigMap of the Site's name, whoever controls it.
	CleansUpByName bool
	// DeletesNamespace deletes the Site's namespace with the Site.
	DeletesNamespace bool
	// ClearsFinalizers takes all finalizers off a deleted Site.
	ClearsFinalizers bool
	// ReplacesLabels removes the labels that others have put on a child.
	ReplacesLabels bool
	// RecreatesEditedAccount replaces a ServiceAccount to which someone has added pull secrets.
	RecreatesEditedAccount bool
	// AssumesData expects every ConfigMap that exists to have data. It shows only together with Adopts.
	AssumesData bool
	// StaysInConflict reports that a child's name is taken, and does not retry.
	StaysInConflict bool

	// These are mistakes in the status.

	// ReadyDespiteError reports Ready when the ConfigMap could not be written.
	ReadyDespiteError bool
	// WritesStatusOnlyAtFlip writes the status only when Ready changes between True and False.
	WritesStatusOnlyAtFlip bool
	// StaysDegraded sets the condition Degraded when a write fails, and never clears it.
	StaysDegraded bool

	// These are mistakes with Pods and Jobs.

	// KeepsFailedPod and KeepsFailedJob wait for one that has failed as if it were still starting.
	KeepsFailedPod, KeepsFailedJob bool
	// GivesUpOnCrash stops working on a Site once its Pod has been in CrashLoopBackOff.
	GivesUpOnCrash bool
	// AssumesRunning expects every container that has a status to be running.
	AssumesRunning bool
	// HandlesJobFailureOnce remembers a failed Job as handled before it has been deleted.
	HandlesJobFailureOnce bool

	// These are mistakes in an upgrade.

	// MarksMigrationEarly records the version although the ConfigMap could not be rewritten.
	MarksMigrationEarly bool
	// MigratesByRecreating deletes the old ConfigMap and creates a new one.
	MigratesByRecreating bool

	// These are mistakes with the optional CRD.

	// WatchesMonitors watches the kind Monitor, whether it is served or not.
	WatchesMonitors bool
	// LooksForMonitorsOnce asks only at start whether the kind Monitor is served.
	LooksForMonitorsOnce bool
}
