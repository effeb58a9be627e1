package secret

import (
	"bytes"
	"reflect"
	"slices"
)

// identifiers are the fields, in whichever struct, that hold names and never free text. Programs read them back: to
// group findings, to match waivers, to judge a history again, or to find a file. A field that is not listed is masked.
var identifiers = []string{
	// A scenario and its files
	"Scenario", "Scenario.Name", "Source", "File", "Logs", "HistoryFile", "Replay", "Tried",
	// A finding
	"Check", "Finding", "Probe", "Probes", "Trigger", "Outcome.Resource", "OutsideKind.Resource", "Rewrite.Resource", "Edit.Name", "AfterEdit",
	// The subject
	"Subject", "SubjectFile", "Process", "Helpers", "ProcessNews.Name", "Function", "Frame", "Exception", "FailedProbe",
	// A request and its fault
	"Namespace", "Verb", "Group", "Version", "Request.Resource", "Subresource", "Fault.Name", "Effect", "Family", "Kind",
	// A benchmark
	"Kubernetes", "Metric", "Of",
}

// keyedByText are the maps whose keys quote the subject's objects. The keys of all others are identifiers.
var keyedByText = []string{"Contents.Fields", "Contents.Lives", "Contents.Edited", "Contents.Stamps"}

// MaskedCopy applies Mask to the free text within a value: every exported string but identifiers and strings of a named
// type, such as verdicts.
func MaskedCopy[T any](value T) T {
	if global.current() != nil {
		maskAt(reflect.ValueOf(&value).Elem(), false)
	}
	return value
}

// maskAt masks v in place. Whatever v points to is copied first, so that the original stays as it was.
func maskAt(v reflect.Value, withKeys bool) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(Mask(v.String()))
		}
	case reflect.Struct:
		for about, field := range v.Fields() {
			fullName := v.Type().Name() + "." + about.Name
			isIdentifier := holdsOnlyText(about.Type) && (slices.Contains(identifiers, about.Name) || slices.Contains(identifiers, fullName))
			if field.CanSet() && !isIdentifier {
				maskAt(field, slices.Contains(keyedByText, fullName))
			}
		}
	case reflect.Interface:
		v.Set(masked(v.Elem()))
	case reflect.Pointer:
		v.Set(masked(v.Elem()).Addr())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(maskLines(v.Bytes()))
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for _, item := range v.Seq2() {
			maskAt(item, false)
		}
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, entry := range v.Seq2() {
			if withKeys {
				key = masked(key)
			}
			own := reflect.New(entry.Type()).Elem()
			own.Set(entry)
			maskAt(own, withKeys)
			entries.SetMapIndex(key, own)
		}
		v.Set(entries)
	}
}

// holdsOnlyText reports whether a type is a string, or a slice or map of strings. Only those can be identifiers: a
// struct such as Event.Process must be masked although its field has an identifier's name.
func holdsOnlyText(t reflect.Type) bool {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t.Kind() == reflect.String
}

func masked(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	maskAt(own, false)
	return own
}

// maskLines masks a log line by line. The number of lines must not change, since the history has a time for each.
func maskLines(log []byte) []byte {
	lines := bytes.Split(log, []byte{'\n'})
	for i, line := range lines {
		lines[i] = []byte(Mask(string(line)))
	}
	return bytes.Join(lines, []byte{'\n'})
}
