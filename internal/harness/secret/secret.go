// Package secret keeps values out of what is printed and saved.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	mark = "[secret]"
	// shortestLine spares the brackets of a value that is a JSON document.
	shortestLine = 4
)

// Set is some secrets, in each form in which programs tend to print them. Its zero value is empty.
type Set struct {
	mu       sync.RWMutex
	forms    []string
	replacer *strings.Replacer
}

// kept belongs to the process, as does the environment from which its values come.
var kept Set

// Keep has Mask hide a value from now on.
func Keep(value string) { kept.Add(value) }

// Mask hides every kept value.
func Mask(text string) string { return kept.Mask(text) }

// MaskError is Mask for an error's message.
func MaskError(err error) error { return kept.MaskError(err) }

// Add puts a value in the set.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.TrimSpace(value) == "" || slices.Contains(s.forms, value) {
		return
	}
	s.forms = append(s.forms, formsOf(value)...)
	// The replacer takes the first that matches, which must not be a part of another.
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := []string{mark, mark}
	for _, form := range s.forms {
		pairs = append(pairs, form, mark)
	}
	s.replacer = strings.NewReplacer(pairs...)
}

func formsOf(value string) []string {
	inJSON, _ := json.Marshal(value)
	inGo := strconv.Quote(value)
	forms := []string{
		value, string(inJSON[1 : len(inJSON)-1]), inGo[1 : len(inGo)-1], url.QueryEscape(value), url.PathEscape(value),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
	}
	// A log is masked a line at a time.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	return forms
}

func (s *Set) current() *strings.Replacer {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replacer
}

// Mask hides the set's values.
func (s *Set) Mask(text string) string {
	if replacer := s.current(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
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
