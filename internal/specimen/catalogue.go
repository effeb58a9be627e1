package specimen

import (
	"fmt"
	"slices"
)

//go:generate go run ./table README.md

// Entry describes one specimen.
type Entry struct {
	// Name is the value of --variant.
	Name string
	// Kind says what the specimen does, or does wrong.
	Kind string
	// Control names the correct specimen that differs only in this defect. It is empty for a correct one.
	Control string
	// Check is the ID of the check that each of the built-in Scenarios must report for it.
	Check     string
	Scenarios []string
	// Otherwise is the check that reports it where the fault first hits work whose lost result no probe expects.
	Otherwise string
	// Slow means that only a scenario outside the default suite exposes the defect.
	Slow bool
	// File is the subject file that it is meant for.
	File File
}

// Catalogue lists every specimen. Those whose Check is crash or data-race take their
// process down with them, so run them with Main.
func Catalogue() []Entry {
	var entries []Entry
	for _, v := range variants() {
		entries = append(entries, v.Entry)
	}
	for _, o := range operators {
		entries = append(entries, o.Entry)
	}
	for _, a := range apps {
		entries = append(entries, a.Entry)
	}
	for _, s := range sites {
		entries = append(entries, s.Entry)
	}
	return entries
}

type variant struct {
	Entry
	parts []part
}

func variants() []variant { return slices.Concat(correctVariants(), tenancyDefects(), workDefects()) }

func partsOf(name string) ([]part, error) {
	var names []string
	for _, v := range variants() {
		if v.Name == name && v.File != Script {
			return v.parts, nil
		}
		names = append(names, v.Name)
	}
	return nil, fmt.Errorf("unknown variant %q; there are %v", name, names)
}

func correctVariants() []variant {
	return []variant{
		{Entry{Name: "per-namespace", Kind: "An informer factory per tenant"}, []part{perNamespace}},
		{Entry{Name: "cluster-wide", Kind: "Shared informers with a handler per tenant"}, []part{clusterWide}},
		{Entry{Name: "raw", Kind: "List-and-watch loops over JSON, without informers"}, []part{raw()}},
		{Entry{Name: "raw-http1", Kind: "The same over HTTP/1.1, with a deadline on each watch"}, []part{withoutPings, raw()}},
		{Entry{Name: "harmless", Kind: "Everything that resembles a defect and is none"}, []part{perNamespace, harmless}},
		{Entry{Name: "polling", Kind: "Polls each tenant while it is a member"}, []part{perNamespace, polling}},
		{Entry{Name: "provisioning", Kind: "Sets each new namespace up once"}, []part{perNamespace, provisioning}},
		{Entry{Name: "finalizing", Kind: "Removes its finalizers on deletion and after a leave"}, []part{perNamespace, finalizing}},
		{Entry{Name: "farewell", Kind: "Has one write refused in a terminating namespace"}, []part{perNamespace, farewell}},
		{Entry{Name: "accounts", Kind: "Makes a second object per input, under a fixed name"}, []part{perNamespace, accounts}},
		{Entry{Name: "marking", Kind: "Marks an input, then writes its echo"}, []part{perNamespace, marking}},
		{Entry{Name: "late-inputs", Kind: "Shared informers, of which the inputs' is slow to come back"}, []part{lateInputs, clusterWide}},
		{Entry{Name: "optional-read", Kind: "Does without a permission that it lacks", File: Restricted}, []part{perNamespace, optionalRead}},
		{Entry{Name: "copying", Kind: "Copies each source in another namespace to every tenant", File: Copying}, []part{copying()}},
		{Entry{Name: "electing", Kind: "Works only while it holds a Lease, and exits when it loses that"}, []part{perNamespace, electing}},
		{Entry{Name: "electing-pair", Kind: "The same with a standby", File: Replicated}, []part{perNamespace, electing}},
		{Entry{Name: "failing-fast", Kind: "Exits if its first request fails"}, []part{perNamespace, failingFast}},
		{Entry{Name: "websocket", Kind: "List-and-watch loops that watch over WebSocket"}, []part{raw(overWebSocket)}},
		{Entry{Name: "one-worker", Kind: "Has one worker for all tenants, which reads without a cache"}, []part{clusterWide, oneWorker}},
		{Entry{Name: "cleaning", Kind: "Deletes each result itself, with a UID precondition", File: Cleaning}, []part{cleaning()}},
		{Entry{Name: "looping", Kind: "Copies each source in one loop over the namespaces", File: Copying}, []part{copying(looping)}},
		{Entry{Name: "looping-briskly", Kind: "The same, with ten retries a second", File: Copying}, []part{copying(looping, briskly)}},
		{Entry{Name: "granting", Kind: "Keeps a cluster-scoped object for each tenant, which no probe names"}, []part{perNamespace, granting()}},
		{Entry{Name: "granting-probed", Kind: "The same with a probe for it", File: Granting}, []part{perNamespace, granting()}},
		{Entry{Name: "not-repairing", Kind: "Neither restores a result nor promises to", File: Bare}, []part{perNamespace, notRepairing}},
		{Entry{Name: "replacing", Kind: "Deletes and creates a result when its input changes"}, []part{perNamespace, replacing}},
		{Entry{Name: "selective", Kind: "Passes over updates that change nothing of interest"}, []part{perNamespace, selective}},
		{Entry{Name: "awaiting", Kind: "Leaves the retry of a conflict to the event of the other write"}, []part{perNamespace, awaitsConflictsEvent}},
		{Entry{Name: "heartbeat", Kind: "Writes to each input every 10 s"}, []part{perNamespace, heartbeat}},
		{Entry{Name: "paging", Kind: "List-and-watch loops that list in pages"}, []part{raw(paging)}},
		{Entry{Name: "filling", Kind: "Has a cache and a pool that fill slowly, once"}, []part{perNamespace, filling}},
		{Entry{Name: "admitting", Kind: "Runs as a Pod, with a webhook that keeps inputs out of other namespaces", File: Pod}, []part{perNamespace, admitting}},
		{Entry{Name: "guarding", Kind: "The same, and lets a namespace go only once its inputs have", File: Pod}, []part{perNamespace, admitting, guarding}},
		{Entry{Name: "bare", Kind: "Offers neither pprof nor metrics", File: Bare}, []part{perNamespace}},
		{Entry{Name: "filling-bare", Kind: "The same with that cache and pool", File: Bare}, []part{perNamespace, filling}},
		{Entry{Name: "script", Kind: "Written in Python, with a thread per watch", File: Script}, nil},
		{Entry{Name: "filling-script", Kind: "The same with a cache and a pool that fill slowly, once", File: Script}, nil},
	}
}
