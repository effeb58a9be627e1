package gather

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// memory reads each process's memory at the end of the cycles of a long enough repeat.
func memory(s *session.Session, listeners *listeners, known programs) Collector {
	measure := func(ctx context.Context, process *launch.Process) (history.MemoryKind, int64, *history.Unread) {
		if process.InProcess != nil {
			return "", 0, notOffered(process.Name + " shares its memory with the harness")
		}
		if process.Pprof != nil && listeners.checkPprof(ctx, process) == nil {
			if size, err := observe.LiveHeap(ctx, s.Prober.HTTP, *process.Pprof); err == nil {
				return history.LiveHeap, size, nil
			}
		}
		program, unread := known.of(process)
		if unread != nil {
			return "", 0, unread
		}
		switch usage, err := observe.UsageOf(process.PIDs()); {
		case program.WhyMemoryUnusable != "":
			return "", 0, notOffered(fmt.Sprintf("%s offers no heap profile, and %s", process.Name, program.WhyMemoryUnusable))
		case err != nil:
			return "", 0, notOffered(fmt.Sprintf("the memory of %s could not be read: %v", process.Name, err))
		case program.KeepsGarbage:
			return history.ResidentWithGarbage, usage.Resident, nil
		default:
			return history.Resident, usage.Resident, nil
		}
	}
	return func(m Moment) (readings []Reading) {
		if !m.isCycleToRead(threshold.MinMemoryCycles) {
			return nil
		}
		var stored int64
		for _, process := range s.Group.UnderTest() {
			readings = append(readings, readingOf("memory", process, func(ctx context.Context, _ bool) (_ []history.Event, err error) {
				reading := &history.Memory{Process: process.Name, Cycle: m.Cycle, Cycles: m.Cycles, Load: m.Load}
				if reading.Kind, reading.Bytes, reading.Unread = measure(ctx, process); reading.Unread == nil && stored == 0 {
					stored, err = storedBytes(ctx, s)
				}
				reading.Stored = stored
				return []history.Event{{Memory: reading}}, err
			}))
		}
		return readings
	}
}

// storedBytes adds up the size as JSON of the objects that the harness and the subject have made and not deleted, of
// the kinds that the subject watches. A correct cache holds those.
func storedBytes(ctx context.Context, s *session.Session) (total int64, err error) {
	h, made, watched := s.Recorder.History(), s.Prober.Objects.Written(), map[string]bool{}
	for _, e := range h.Events {
		if e.Request != nil && e.Request.IsWatch() {
			watched[e.Request.GroupResource()] = true
		}
	}
	for _, creation := range session.Creations(h) {
		made = append(made, creation.Ref)
	}
	for _, namespace := range s.Namespaces.Made() {
		made = append(made, objects.NamespaceRef(namespace))
	}
	isMade, resources := map[objects.Ref]bool{}, map[schema.GroupVersionResource]bool{}
	for _, ref := range made {
		if watched[ref.Resource.GroupResource().String()] {
			isMade[ref], resources[ref.Resource] = true, true
		}
	}
	for resource := range resources {
		items, err := s.Prober.Objects.List(ctx, objects.Ref{Resource: resource})
		// A CRD may have gone again.
		if err != nil && !apierrors.IsNotFound(err) {
			return 0, err
		}
		for _, item := range items {
			if isMade[objects.Ref{Resource: resource, Namespace: item.GetNamespace(), Name: item.GetName()}] {
				encoded, _ := item.MarshalJSON() // It was decoded from JSON.
				total += int64(len(encoded))
			}
		}
	}
	return total, nil
}
