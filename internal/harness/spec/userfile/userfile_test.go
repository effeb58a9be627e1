package userfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/userfile"
)

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o640)).To(Succeed())
	return path
}

func appending(text string) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) { return append(content, text...), nil }
}

func TestTheModeAndALinkAreKept(t *testing.T) {
	g, path, link := NewWithT(t), fileWith(t, "old"), filepath.Join(t.TempDir(), "link")
	g.Expect(errors.Join(os.Symlink(path, link), os.Chmod(path, 0o660))).To(Succeed())
	g.Expect(userfile.Update(link, appending(" new"))).To(Succeed())
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("old new"))
	g.Expect(os.Readlink(link)).To(Equal(path))
	g.Expect(os.Stat(path)).To(HaveField("Mode()", fs.FileMode(0o660)))
}

func TestWhatIsSavedMeanwhileIsKept(t *testing.T) {
	g, path := NewWithT(t), fileWith(t, "old")
	g.Expect(userfile.Update(path, func(content []byte) ([]byte, error) {
		return append(content, " new"...), os.WriteFile(path, []byte("edited"), 0o640)
	})).To(Succeed())
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("edited new"))

	err := userfile.Update(path, func(content []byte) ([]byte, error) { return nil, os.WriteFile(path, append(content, '!'), 0o640) })
	g.Expect(err).To(MatchError(ContainSubstring("keeps changing")))
	g.Expect(os.ReadFile(path)).To(HavePrefix("edited new!"))
}

// A limit on the size of files makes a write fail part of the way through, as a full disk does.
func TestAFailedWriteLosesNothing(t *testing.T) {
	const limit = 1 << 20
	g, path := NewWithT(t), fileWith(t, "old")
	var usual syscall.Rlimit
	g.Expect(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed())
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: usual.Max})).To(Succeed())
	err := userfile.Update(path, appending(strings.Repeat("x", limit)))
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed())

	g.Expect(err).To(MatchError(syscall.EFBIG))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("old"))
	g.Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
}
