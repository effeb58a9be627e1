package history

import "time"

// Write is a write of a process under test that the API server carried out.
type Write struct {
	*Request
	SentAt time.Duration
	// Created names the object that it made, if any.
	Created string
}

// Writes returns the work that got through, in the order in which it was answered.
func (h *History) Writes() (writes []Write) {
	sent := map[int64]Write{}
	for _, e := range h.Events {
		switch {
		case e.Request != nil && e.Request.IsWork() && !h.IsHelper(e.Request.Process):
			sent[e.Request.ID] = Write{Request: e.Request, SentAt: e.At}
		case e.Response != nil && e.Response.WasCarriedOut():
			if w, isWork := sent[e.Response.Request]; isWork {
				w.Created = e.Response.Created
				writes = append(writes, w)
			}
		}
	}
	return writes
}
