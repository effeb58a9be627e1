package launch

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
)

const token = "s3cr3t-t0k3n"

func newTestLog() *processLog {
	return newLog("manager", live.NewRecorder(history.History{}), []string{token})
}

func newsIn(recorder *live.Recorder) (news []history.ProcessNews) {
	for _, e := range recorder.History().Events {
		if e.Process != nil {
			news = append(news, *e.Process)
		}
	}
	return news
}

func TestLogScanning(t *testing.T) {
	for text, want := range map[string]history.ProcessFact{
		"panic: boom\n\ngoroutine 1 [running]:\n":                history.Panicked,
		"thread 'main' (7) panicked at src/main.rs:9:5:":         history.Panicked,
		"fatal error: concurrent map writes":                     history.Panicked,
		`E0101 runtime.go:1] "Observed a panic" panic="boom"`:    history.Panicked,
		"2026/01/01 http: panic serving 127.0.0.1:1: boom\r\n":   history.Panicked,
		"==================\nWARNING: DATA RACE\nWrite at 0x0\n": history.Raced,
		"E0101 failed to watch: too many requests\n":             "",
		"level=info msg=\"on panic: restart\"\n":                 "",
		"\x00\xff\n\n\n":                                         "",
	} {
		g, l := NewWithT(t), newTestLog()
		for _, b := range []byte(text) {
			_, _ = l.Write([]byte{b})
		}
		l.flush()
		if want == "" {
			g.Expect(newsIn(l.recorder)).To(BeEmpty(), text)
		} else {
			g.Expect(newsIn(l.recorder)).To(ConsistOf(HaveField("What", want)), text)
		}
	}
}

func TestAFloodKeepsItsEndsAndThePanicInItsMiddle(t *testing.T) {
	g, l := NewWithT(t), newTestLog()
	flood := bytes.Repeat([]byte(strings.Repeat("x", 999)+"\n"), 4000)
	fmt.Fprintf(l, "first\n%spanic: boom\nmain.f()\n%s", flood, flood)
	fmt.Fprintf(l, "%s\nlast", bytes.Repeat([]byte("y"), 8<<20))
	l.flush()

	text, times := l.kept()
	kept := string(text)
	NewWithT(t).Expect(times).To(HaveLen(strings.Count(kept, "\n")))
	g.Expect(len(kept)).To(BeNumerically("<", 2<<20))
	g.Expect(strings.HasPrefix(kept, "first\n") && strings.HasSuffix(kept, "\nlast\n") && strings.Contains(kept, "bytes left out")).To(BeTrue())
	g.Expect(l.lastLines()).To(HaveLen(tailLines))
	g.Expect(newsIn(l.recorder)).To(ConsistOf(And(HaveField("Detail", "panic: boom"), HaveField("Excerpt", ContainElement("main.f()")))))
}

func TestEndlessPanicsDoNotHideARace(t *testing.T) {
	g, l := NewWithT(t), newTestLog()
	_, _ = io.WriteString(l, strings.Repeat("Observed a panic\n", 10000)+"WARNING: DATA RACE\n")
	l.flush()
	g.Expect(newsIn(l.recorder)).To(And(HaveLen(2), ContainElement(HaveField("What", history.Raced))))
}

func recoveredIn(function string) string {
	return "E0101 runtime.go:1] \"Observed a panic\" panic=\"boom\" stacktrace=<\n\tgoroutine 7 [running]:\n\tpanic({0x1, 0x2})\n\t\t/go/panic.go:7 +0x1\n\t" +
		function + "(0x3)\n\t\t/src/main.go:12 +0x1d\n >\n"
}

func TestARepeatedPanicHidesNoOtherAndIsRecordedInEachLife(t *testing.T) {
	g, l := NewWithT(t), newTestLog()
	_, _ = io.WriteString(l, strings.Repeat(recoveredIn("main.known"), 100)+recoveredIn("main.other"))
	l.flush()
	l.noteStart()
	_, _ = io.WriteString(l, recoveredIn("main.known"))
	g.Expect(newsIn(l.recorder)).To(HaveExactElements(HaveField("Frame", "main.known"), HaveField("Frame", "main.other"), HaveField("Frame", "main.known")))
}

func TestMaskingHidesNoPanicAndChangesNoCause(t *testing.T) {
	g, l := NewWithT(t), newTestLog()
	l.mask("n")
	_, _ = io.WriteString(l, "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.run()\n")
	l.flush()
	g.Expect(newsIn(l.recorder)).To(ConsistOf(And(
		HaveField("Exception", "write to a nil map"), HaveField("Frame", "main.run"), HaveField("Fatal", true), HaveField("Detail", HavePrefix("pa[token]ic")))))
}

func TestTokensAreRedacted(t *testing.T) {
	g, l := NewWithT(t), newTestLog()
	_, _ = io.WriteString(l, "panic: bad "+token[:5])
	_, _ = io.WriteString(l, token[5:]+"\nBearer "+token)
	l.flush()
	text, _ := l.kept()
	g.Expect(string(text)).To(Equal("panic: bad [token]\nBearer [token]\n"))
	g.Expect(fmt.Sprint(newsIn(l.recorder))).To(And(ContainSubstring("[token]"), Not(ContainSubstring(token))))
}

func TestAStackOnAPanicsOwnLineIsItsExcerpt(t *testing.T) {
	recorder := live.NewRecorder(history.History{})
	_, _ = newLog("m", recorder, nil).Write([]byte(`{"msg":"Observed a panic","stacktrace":"a.recover()\npanic({0x1})\n\tp.go:7\nmain.sync(0x2)\n\tm.go:9"}` + "\n"))
	NewWithT(t).Expect(recorder.History().Events).To(ConsistOf(HaveField("Process.Excerpt", ContainElements("panic({0x1})", "main.sync(0x2)"))))
}
