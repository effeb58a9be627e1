package yamlfile

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// field is a struct field with a tag of the form `file:"key,option,..." doc:"what it means"`.
// Fields without the tag are no part of the file. Those of embedded structs count as the outer struct's.
type field struct {
	key   string
	doc   string
	index []int
	typ   reflect.Type

	required bool // required
	empty    bool // empty: may be [] or {}
	blanks   bool // blanks: its items may be ""
	single   bool // single: one item may stand for a list of one
	short    bool // short: its value may stand for the whole struct
	unnamed  bool // unnamed: an object that needs no name
	free     bool // free: a map of anything, and no Kubernetes object
	lower    bool // lower: is read in any case, and lower-cased
	line     bool // line: has no key, and receives the struct's line

	oneOf    string   // oneof=NOUN: exactly one of the fields so marked must be set
	enum     []string // enum=a|b
	min, max *int     // min=N, max=N
	fallback string   // default=VALUE
}

func isDuration(t reflect.Type) bool { return t == reflect.TypeFor[time.Duration]() }
func isObject(t reflect.Type) bool   { return t == reflect.TypeFor[map[string]any]() }
func isRegexp(t reflect.Type) bool   { return t == reflect.TypeFor[*regexp.Regexp]() }

// layout is what the tags say about one struct.
type layout struct {
	fields      []field
	keys        []string
	choices     []string
	short, line *field
}

// layouts maps each reflect.Type to its *layout, since reading the tags is most of the cost of a small file.
var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if l, found := layouts.Load(t); found {
		return l.(*layout)
	}
	l := &layout{}
	for _, sf := range reflect.VisibleFields(t) {
		if _, tagged := sf.Tag.Lookup("file"); tagged {
			l.add(parseTag(sf))
		}
	}
	layouts.Store(t, l)
	return l
}

func (l *layout) add(f field) {
	if f.line {
		l.line = &f
		return
	}
	l.fields = append(l.fields, f)
	l.keys = append(l.keys, f.key)
	if f.short {
		l.short = &f
	}
	if f.oneOf != "" {
		l.choices = append(l.choices, f.key)
	}
}

// isUnion reports whether the struct's one key says what it is, as a step's does.
func (l *layout) isUnion() bool { return len(l.choices) > 0 && len(l.choices) == len(l.fields) }

func parseTag(sf reflect.StructField) field {
	options := strings.Split(sf.Tag.Get("file"), ",")
	f := field{key: options[0], doc: sf.Tag.Get("doc"), index: sf.Index, typ: sf.Type}
	flags := map[string]*bool{
		"required": &f.required, "empty": &f.empty, "blanks": &f.blanks, "single": &f.single,
		"short": &f.short, "unnamed": &f.unnamed, "free": &f.free, "lower": &f.lower, "line": &f.line,
	}
	for _, option := range options[1:] {
		name, value, _ := strings.Cut(option, "=")
		number, _ := strconv.Atoi(value)
		switch name {
		case "oneof":
			f.oneOf = value
		case "enum":
			f.enum = strings.Split(value, "|")
		case "min":
			f.min = &number
		case "max":
			f.max = &number
		case "default":
			f.fallback = value
		default:
			if flags[name] == nil {
				panic("yamlfile: unknown tag option " + option + " on " + sf.Name)
			}
			*flags[name] = true
		}
	}
	return f
}

// item describes the items of a list or map field.
func (f field) item() field {
	item := field{key: "an item of " + f.key, typ: f.typ.Elem(), lower: f.lower, enum: f.enum, empty: f.blanks, free: f.free, min: f.min, max: f.max}
	if item.typ.Kind() == reflect.Struct {
		item.key = noun(item.typ)
	}
	return item
}

// noun names a struct in messages by the first word of its type: "probe" for probeEntry.
func noun(t reflect.Type) string {
	name := t.Name()
	if end := strings.IndexAny(name[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ"); end > 0 {
		name = name[:end+1]
	}
	return strings.ToLower(name)
}
