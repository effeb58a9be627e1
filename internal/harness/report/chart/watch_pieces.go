package chart

import (
	"slices"
	"sort"
	"time"
)

// The classes of the pieces of a watch.
const (
	whileMember = "watch"
	closing     = "closing"
	leaked      = "leaked"
)

// piece is a part of a watch.
type piece struct {
	span
	class string
}

// splitWatches splits a lane's watches where their membership ends. Every watch outlives the membership by a moment,
// and faults postpone its deadline, so the picture follows the verdict. A watch is drawn as leaked only if watch-leak
// reported its namespace, and it was open at such a report or throughout an absence.
func (l *lane) splitWatches(end time.Duration, reportedAt []time.Duration) {
	absences := l.absences(end)
	for _, w := range l.watches {
		first := sort.Search(len(absences), func(i int) bool { return absences[i].to > w.from })
		w.pieces = splitWatch(w.span, absences[first:], func(absence span) bool {
			return slices.ContainsFunc(reportedAt, func(at time.Duration) bool {
				return w.to >= absence.to || absence.holds(at) && w.holds(at)
			})
		})
	}
}

// holds reports whether a time is in the span. It allows for the rounding of a violation's time, which may be the very
// moment at which a watch closed.
func (s span) holds(at time.Duration) bool {
	return s.from-time.Millisecond <= at && at <= s.to+time.Millisecond
}

func splitWatch(w span, absences []span, isLeak func(absence span) bool) []piece {
	// A watch that lives through many absences of a soak is drawn no finer than this.
	const maxPieces = 64
	var pieces []piece
	at := w.from
	for _, absence := range absences {
		if absence.from >= w.to {
			break
		}
		leak := isLeak(absence)
		if !leak && len(pieces) >= maxPieces {
			continue
		}
		if absence.from > at {
			pieces, at = append(pieces, piece{span{at, absence.from}, whileMember}), absence.from
		}
		if leak {
			// It stays leaked when the namespace joins again: it belongs to the earlier membership.
			return append(pieces, piece{span{at, w.to}, leaked})
		}
		until := min(w.to, absence.to)
		pieces, at = append(pieces, piece{span{at, until}, closing}), until
	}
	if at < w.to || len(pieces) == 0 {
		pieces = append(pieces, piece{span{at, w.to}, whileMember})
	}
	return pieces
}

// absences are the times after a membership and before the next.
func (l *lane) absences(end time.Duration) []span {
	var absences []span
	for i, membership := range l.member.spans {
		absence := span{membership.to, end}
		if i+1 < len(l.member.spans) {
			absence.to = l.member.spans[i+1].from
		}
		if absence.from < absence.to {
			absences = append(absences, absence)
		}
	}
	return absences
}

func (w *watch) leaked() bool { return w.pieces[len(w.pieces)-1].class == leaked }

func (l *lane) leaks() bool { return slices.ContainsFunc(l.watches, (*watch).leaked) }
