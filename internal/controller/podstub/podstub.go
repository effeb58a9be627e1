// Package podstub stands in for the function runtimes and builders that the reference controller deploys.
// One handler answers for all Pods, and learns from the request's headers which one was called.
package podstub

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

const maxBodyBytes = 4 << 20

// Serve answers at the address until ctx ends.
func Serve(ctx context.Context, address string) error {
	server := &http.Server{Addr: address, Handler: &Handler{}}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler loads a function on POST /specialize and builds source on POST /build. It answers any other request with
// the Pod's identity and the function that the Pod has loaded. The zero value is ready to use.
type Handler struct {
	// functions maps a Pod's identity to the name of its function.
	functions sync.Map
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	pod := fmt.Sprintf("namespace=%s pod=%s image=%s",
		r.Header.Get("Kubechurn-Namespace"), r.Header.Get("Kubechurn-Pod"), r.Header.Get("Kubechurn-Image"))
	var body struct{ Function, Source string }
	switch r.Method + " " + r.URL.Path {
	case "POST /specialize":
		if readJSON(w, r, &body) {
			h.functions.Store(pod, body.Function)
		}
	case "POST /build":
		if readJSON(w, r, &body) {
			build(w, body.Source)
		}
	default:
		loaded, _ := h.functions.Load(pod)
		function, _ := loaded.(string)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "%s function=%s", pod, function)
	}
}

func build(w http.ResponseWriter, source string) {
	switch {
	case source == "":
		http.Error(w, "build failed: the source is empty", http.StatusUnprocessableEntity)
	case strings.Contains(source, "error"):
		http.Error(w, `build failed: the source contains "error"`, http.StatusUnprocessableEntity)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"artifact":"sha256:%x"}`, sha256.Sum256([]byte(source)))
	}
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(into)
	if err != nil {
		http.Error(w, "the body is not the expected JSON: "+err.Error(), http.StatusBadRequest)
	}
	return err == nil
}
