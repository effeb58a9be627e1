// Package secret keeps values out of what is printed and saved.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

const mark = "[secret]"

// Set holds secret values, in each form in which programs tend to print them. Its zero value is empty.
type Set struct {
	mu     sync.RWMutex
	values []string
	// forms is replaced and never changed. The longest come first, since one may be a part of another.
	forms []*form
	// added, if set, is told of each new value.
	added func(value string)
}

// global holds the values that Mask hides. There is one set for the whole process, because the values come from its
// environment.
var global Set

// Keep makes Mask hide a value from now on.
func Keep(value string) { global.Add(value) }

// OnKeep registers a function that is called with each new value that is given to Keep.
func OnKeep(tell func(value string)) {
	global.mu.Lock()
	defer global.mu.Unlock()
	global.added = tell
}

// Mask hides every value that was given to Keep.
func Mask(text string) string { return global.Mask(text) }

// MaskError is Mask for an error's message.
func MaskError(err error) error { return global.MaskError(err) }

// Add puts a value in the set.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.TrimSpace(value) == "" || slices.Contains(s.values, value) {
		return
	}
	s.values, s.forms = append(s.values, value), slices.Concat(s.forms, formsOf(value))
	slices.SortStableFunc(s.forms, func(a, b *form) int { return cmp.Compare(len(b.characters), len(a.characters)) })
	if s.added != nil {
		s.added(value)
	}
}

func (s *Set) current() []*form {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.forms
}

// Mask hides the set's values. Masking twice changes nothing more.
func (s *Set) Mask(text string) string {
	forms := s.current()
	if forms == nil {
		return text
	}
	var masked strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		end := at
		for i := 0; i < len(forms) && end == at; i++ {
			end = forms[i].endOfMatch(text, at)
		}
		switch {
		case end > at:
			masked.WriteString(text[copied:at] + mark)
			at, copied = end, end
		case strings.HasPrefix(text[at:], mark):
			at += len(mark)
		default:
			at++
		}
	}
	return masked.String() + text[copied:]
}

// MaskError hides the set's values in an error's message, and keeps its causes.
func (s *Set) MaskError(err error) error {
	if err == nil || s.current() == nil {
		return err
	}
	return maskedError{s.Mask(err.Error()), err}
}

type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }
