package history

import "strings"

// Upgrade fills in what a history of the first release holds in another form. It changes no later one.
func (h *History) Upgrade() {
	agreed := EndState{}
	for _, e := range h.Events {
		if f := e.Fault; f != nil && f.Phase == Armed && f.Family == "" {
			f.Traits = firstReleaseTraits(f.Effect)
		}
		if c := e.Census; c != nil && c.FaultFree != nil {
			agreed[c.Namespace] = c.FaultFree
		}
	}
	if len(agreed) == 0 {
		return
	}
	// A count on which the fault-free runs did not agree was left out, which must not read as none.
	other := EndState{}
	for namespace, counts := range h.EndState() {
		other[namespace] = map[string]int{}
		for resource := range counts {
			other[namespace][resource] = -1
		}
		for resource, count := range agreed[namespace] {
			other[namespace][resource] = count
		}
	}
	h.FaultFreeStates = []EndState{agreed, other}
}

func firstReleaseTraits(effect string) Traits {
	switch kind, detail, _ := strings.Cut(effect, " "); {
	case kind == "status":
		return Traits{Family: "fail", Fails: true}
	case kind == "hang", kind == "delay":
		return Traits{Family: "hold", Holds: true}
	case kind == "loseResponse":
		return Traits{Family: "lose", Fails: true, MayCommit: true}
	case kind == "kill":
		return Traits{Family: kind, Fails: true, MayCommit: true, Kills: true}
	case kind == "gap":
		return Traits{Family: kind, Holds: true, Silences: true, Cuts: true}
	case detail == "stall":
		return Traits{Family: detail, Silences: true}
	default:
		return Traits{Family: detail, Fails: true, Cuts: true}
	}
}
