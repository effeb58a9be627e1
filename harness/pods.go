package harness

import "net/http"

// WithPodHandler returns the subject with a handler that answers the HTTP requests to the fake Pods of its Deployments,
// in place of the file's podHandler. The request headers Kubechurn-Namespace, Kubechurn-Pod and Kubechurn-Image say
// which Pod was called. The handler is called concurrently, and a panic in it ends the test binary.
func (s *Subject) WithPodHandler(handler http.Handler) *Subject {
	changed := *s.subject
	changed.PodHandler = handler
	return &Subject{subject: &changed}
}
