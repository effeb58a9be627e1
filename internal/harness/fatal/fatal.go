// Package fatal keeps a panic in kubechurn from being mistaken for a bug in the subject.
package fatal

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
)

// OnPanic makes a handler's panic end the process. net/http would recover and drop the connection, and the subject would
// then be judged under a fault that no history records.
func OnPanic(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			value := recover()
			if err, isError := value.(error); isError && errors.Is(err, http.ErrAbortHandler) {
				panic(value)
			}
			if value != nil {
				text := fmt.Sprintf("%v\n\n%s", value, debug.Stack())
				go panic(text)
				select {}
			}
		}()
		handler.ServeHTTP(w, r)
	})
}
