package subject_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestThePodHandlerIsOnThisMachine(t *testing.T) {
	NewWithT(t).Expect(subject.Load("testdata/v1/pod-handler.yaml")).To(HaveField("PodHandlerURL", "http://127.0.0.1:$(PORT_PODS)"))
	for address, want := range map[string]string{
		"http://example.com:80":           ":2: podHandler must be an http URL on this machine",
		"http://127.0.0.1:80@example.com": ":2: podHandler must be an http URL on this machine",
		"https://127.0.0.1:80":            ":2: podHandler must be an http URL on this machine",
		"http://localhost:80/$(NAME)":     ":2: $(NAME) cannot be used here",
	} {
		_, err := parse(file("podHandler: " + address))
		filetest.WantError(t, err, want)
	}
}
