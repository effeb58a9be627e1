package endpoint

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func serve(t *testing.T, handler http.HandlerFunc) subject.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return subject.Endpoint{URL: server.URL}
}

func TestTokensAndCertificates(t *testing.T) {
	g, client := NewWithT(t), NewClient()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	g.Expect(client.Fetch(t.Context(), subject.Endpoint{URL: server.URL, Token: "t0k", Insecure: true})).To(BeEquivalentTo("Bearer t0k"))
	address := strings.Replace(server.URL, "//", "//user:hush@", 1) + "/?key=hush"
	g.Expect(client.Fetch(t.Context(), subject.Endpoint{URL: address})).Error().To(MatchError(And(ContainSubstring("certificate"), Not(ContainSubstring("hush")))))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	})
	NewWithT(t).Expect(NewClient().Fetch(t.Context(), target)).Error().To(MatchError(ContainSubstring("status 302")))
}
