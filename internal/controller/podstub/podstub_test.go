package podstub

import (
	"crypto/sha256"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// call returns the status and body of the answer of a Pod in team-a.
func call(h *Handler, pod, method, path, body string) string {
	request, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Kubechurn-Namespace", "team-a")
	request.Header.Set("Kubechurn-Pod", pod)
	request.Header.Set("Kubechurn-Image", "runtime")
	h.ServeHTTP(response, request)
	return fmt.Sprint(response.Code, " ", response.Body)
}

func TestEachPodRemembersItsOwnFunction(t *testing.T) {
	g, h := NewWithT(t), &Handler{}
	g.Expect(call(h, "one", "POST", "/specialize", `{"function": "hello"}`)).To(Equal("200 "))
	g.Expect(call(h, "one", "POST", "/specialize", `{`)).To(HavePrefix("400 "))
	g.Expect(call(h, "one", "PUT", "/any/path", "")).To(Equal("200 namespace=team-a pod=one image=runtime function=hello"))
	g.Expect(call(h, "two", "GET", "/specialize", "")).To(Equal("200 namespace=team-a pod=two image=runtime function="))
}

func TestBuild(t *testing.T) {
	g, h := NewWithT(t), &Handler{}
	g.Expect(call(h, "one", "POST", "/build", `{"source": "fine"}`)).To(Equal(fmt.Sprintf(`200 {"artifact":"sha256:%x"}`, sha256.Sum256([]byte("fine")))))
	g.Expect(call(h, "one", "POST", "/build", `{"source": ""}`)).To(HavePrefix("422 build failed"))
	g.Expect(call(h, "one", "POST", "/build", `{"source": "an error here"}`)).To(HavePrefix("422 build failed"))
}
