package secret

import "reflect"

// MaskedCopy applies Mask to every exported string within a value. Strings of a named type, such as verdicts, hold
// nobody's text and stay.
func MaskedCopy[T any](value T) T {
	if kept.current() != nil {
		maskAt(reflect.ValueOf(&value).Elem())
	}
	return value
}

// maskAt changes v, and copies whatever v only refers to.
func maskAt(v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(Mask(v.String()))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				maskAt(field)
			}
		}
	case reflect.Pointer:
		v.Set(masked(v.Elem()).Addr())
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(Mask(string(v.Bytes()))))
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for _, item := range v.Seq2() {
			maskAt(item)
		}
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, entry := range v.Seq2() {
			entries.SetMapIndex(masked(key), masked(entry))
		}
		v.Set(entries)
	}
}

func masked(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	maskAt(own)
	return own
}
