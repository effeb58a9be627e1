package scenario

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// maxNameBytes leaves room for a prefix and a suffix within the 255 bytes of a file name.
const maxNameBytes = 128

var (
	notInName     = regexp.MustCompile(`[^\pL\pM\pN._-]+`)
	namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	resourceName  = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)*(/[a-z0-9-]*)?$`)
)

// CheckName refuses a name that is not safe as a file's name.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is missing")
	case notInName.MatchString(name) || strings.Trim(name, ".") == "":
		return fmt.Errorf("%s is not a valid name: use letters, digits, '.', '_' and '-'", yamlfile.Quote(name))
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name %s is longer than %d bytes", yamlfile.Quote(name), maxNameBytes)
	}
	return nil
}

// NameOfFile makes a valid name from a file's base name: "my test.yaml" gives "my-test".
func NameOfFile(file string) string {
	base := filepath.Base(file)
	name := notInName.ReplaceAllString(strings.TrimSuffix(base, filepath.Ext(base)), "-")
	name = strings.Trim(strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], ""), "-.")
	if name == "" {
		return "unnamed"
	}
	return name
}

// CheckURL refuses text that cannot be an http or https URL once its variables are filled in.
func CheckURL(text string) error {
	if strings.HasPrefix(text, "$("+vars.Env) || strings.HasPrefix(text, "$("+vars.Secret) {
		return nil
	}
	u, err := url.Parse(vars.Sample(text))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("%s is not a URL such as http://127.0.0.1:$(PORT_HTTP)/path", yamlfile.Quote(text))
	}
	return nil
}

func checkNamespaceName(name string) error {
	if !namespaceName.MatchString(name) {
		hint := ""
		if strings.ContainsAny(name, ", ") {
			hint = "; write several as a list, [a, b]"
		}
		return fmt.Errorf("%s is not a namespace name: use up to 63 lower-case letters, digits and inner hyphens%s", yamlfile.Quote(name), hint)
	}
	return nil
}

// checkTenantName checks the name of a namespace that a scenario changes and deletes.
func checkTenantName(name string) error {
	if name == "default" || strings.HasPrefix(name, "kube-") {
		return fmt.Errorf("the namespace %s is reserved: a scenario cannot use default or kube-*", yamlfile.Quote(name))
	}
	return checkNamespaceName(name)
}

func checkResource(resource string) error {
	if resource != "" && !resourceName.MatchString(resource) {
		return fmt.Errorf("%s is not a resource such as pods, deployments.apps or pods/status", yamlfile.Quote(resource))
	}
	return nil
}
