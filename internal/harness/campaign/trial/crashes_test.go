package trial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// diesInTurn makes the Python specimen die once a certain tenant has joined, in another function at every other start.
const diesInTurn = `def read(): raise KeyError
def write(): raise KeyError
while not any("/fatal/" in loop.path for loop in list(tenants.values())):
    threading.Event().wait(0.02)
with open("deaths", "a") as deaths:
    deaths.write("x")
try:
    [read, write][os.path.getsize("deaths") % 2]()
except KeyError:
    import traceback
    traceback.print_exc()
    os._exit(1)
`

func TestOneRunShowsEachOfTheCrashesThatRaceEachOther(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	file, err := specimen.WriteSubject(dir, specimen.Script)
	g.Expect(err).NotTo(HaveOccurred())
	script, err := os.ReadFile(filepath.Join(dir, "echo.py"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(dir, "echo.py"), []byte(strings.TrimSuffix(string(script), ".stopped.wait()\n")+"\n"+diesInTurn), 0o644)).To(Succeed())
	s, err := subject.Load(file)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(play(t, s, Options{}, "[{create: other}, {join: fatal}, {expect: {released: other, for: 1m}}]").Violations).To(ConsistOf(
		HaveField("Identity.Frame", "echo.py read"), HaveField("Identity.Frame", "echo.py write")))
}
