package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func htmlOf(t *testing.T, r *result.Report) string {
	t.Helper()
	return read(t, save(t, t.TempDir(), r), reportHTML)
}

func TestPageIsSelfContainedAndItsLinksLead(t *testing.T) {
	dir := save(t, t.TempDir(), mixedRun())
	html := read(t, dir, reportHTML)
	wantLacks(t, html, "<script", "<link", "src=", "url(", "@import", "http:", "https:", "ZgotmplZ")
	links := regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(html, -1)
	wantEqual(t, links[0][1], "#s1")
	for _, link := range links {
		if id, local := strings.CutPrefix(link[1], "#"); local {
			wantEqual(t, strings.Count(html, `id="`+id+`"`), 1)
		} else {
			read(t, dir, link[1])
		}
	}
}

func TestOnlyALeakIsDrawnAsOne(t *testing.T) {
	const leak = `<path class="leaked"`
	wantEqual(t, strings.Count(htmlOf(t, runOf(leaking("a"))), leak), 4)
	wantLacks(t, htmlOf(t, runOf(passing("a"))), leak, `class="card finding"`, " open>")
}

func TestLongHistoriesMakeSmallPages(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scenario result.Scenario
		want     []string
	}{
		{soak(1000, false, false), []string{"of 3000 steps are named", "1000 samples", "31 → 31"}},
		{soak(1000, false, true), []string{"1000 leaked"}},
		{soak(1000, true, true), []string{"996 other namespaces share a lane", "996 leaked", "995 more of watch-leak"}},
	} {
		html := htmlOf(t, runOf(c.scenario))
		wantContains(t, html, c.want...)
		if len(html) > 100<<10 {
			t.Errorf("the page has %d bytes", len(html))
		}
	}
}

func TestALargeRunKeepsTheDetailOfItsFailures(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	two := runOf(passing("passes"), leaking("fails-last"))
	save(t, dir, two)
	f, err := openAsIs(dir)
	must(t, err)
	defer f.Close()
	must(t, f.Finish(runOf(append(slices.Repeat(two.Scenarios[:1], 599), two.Scenarios[1])...)))
	html := read(t, dir, reportHTML)
	wantEqual(t, strings.Count(html, `<details class="scenario"`), 600)
	wantContains(t, html, "3 leaked", "left out to keep this page small")
	if len(html) > 4<<20 {
		t.Errorf("the page has %d bytes", len(html))
	}
}
