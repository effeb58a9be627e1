package assets

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const (
	envVersion = "KUBECHURN_KUBERNETES_VERSION"
	// oldestUsable is the first version with the discovery format that the fakes read.
	oldestUsable = "1.30"
)

// The versions that CI runs. Unless the user asks for another, every source gives one of their minor versions, since
// the API server's ways change between those.
const (
	condaVersion  = "1.34.3"
	newestVersion = "1.37.2"
)

// minorOf turns 1.34.3 into 1.34.
func minorOf(full string) string { return full[:strings.LastIndexByte(full, '.')] }

// versionChoice is the version that the user asks for: "1.34.3", "1.34" for any of its patches, or "" for any version.
type versionChoice string

var (
	versionPattern = regexp.MustCompile(`^v?(1\.\d{1,3}(?:\.\d{1,3})?)$`)
	printedVersion = regexp.MustCompile(`\bv(1\.\d+\.\d+)`)
)

func wantedVersion() (versionChoice, error) {
	text := strings.TrimSpace(os.Getenv(envVersion))
	match := versionPattern.FindStringSubmatch(text)
	switch {
	case text == "":
		return "", nil
	case match == nil:
		return "", fmt.Errorf("%s is %q: give a version such as 1.34 or 1.34.3, or unset it", envVersion, text)
	case isTooOld(match[1]):
		return "", fmt.Errorf(`%s is %s, and kubechurn needs Kubernetes %s or later. In YAML, quote a version that ends in 0`, envVersion, text, oldestUsable)
	}
	return versionChoice(match[1]), nil
}

func isTooOld(text string) bool {
	v, err := version.ParseGeneric(text)
	return err == nil && v.LessThan(version.MustParseGeneric(oldestUsable))
}

func (w versionChoice) or(fallback string) string {
	if w == "" {
		return fallback
	}
	return string(w)
}

func (w versionChoice) allows(text string) bool {
	return w == "" || strings.HasPrefix(text+".", string(w)+".")
}

// check asks the kube-apiserver program for its version, and returns an error if that is too old or not the wanted one.
// If no version was chosen, a program that prints none is accepted.
func (w versionChoice) check(ctx context.Context, program string) error {
	output, _ := exec.CommandContext(ctx, program, "--version").Output()
	match := printedVersion.FindStringSubmatch(string(output))
	switch {
	case match == nil && w != "":
		return fmt.Errorf("%s does not tell its version, and %s asks for %s", program, envVersion, w)
	case match == nil:
		return nil
	case isTooOld(match[1]):
		return fmt.Errorf("%s is version %s, and kubechurn needs Kubernetes %s or later", program, match[1], oldestUsable)
	case !w.allows(match[1]):
		return fmt.Errorf("%s is version %s, and %s asks for %s", program, match[1], envVersion, w)
	}
	return nil
}
