package report

import (
	"bytes"
	"context"
	"image/png"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// chromium runs a headless browser on a page, and returns what it printed.
func chromium(t *testing.T, page string, arguments ...string) string {
	t.Helper()
	var browser string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && browser == "" {
			browser = found
		}
	}
	if browser == "" {
		t.Fatal("KUBECHURN_BROWSER_TEST=1, but none of chromium, chromium-browser and google-chrome is on PATH")
	}
	arguments = append(arguments, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--window-size=1240,1000", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox") // Chromium's sandbox does not start as root.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	address := url.URL{Scheme: "file", Path: page}
	command := exec.CommandContext(ctx, browser, append(arguments, address.String())...)
	var log bytes.Buffer
	command.Stderr, command.WaitDelay = &log, time.Minute
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", browser, err, &log)
	}
	return string(output)
}

// paintedPixels counts the pixels of the first screen by their colour, as 0xRRGGBB.
func paintedPixels(t *testing.T, page string, dark bool) map[uint32]int {
	t.Helper()
	shot, scheme := filepath.Join(t.TempDir(), "shot.png"), "1"
	if dark {
		scheme = "0"
	}
	chromium(t, page, "--screenshot="+shot, "--blink-settings=preferredColorScheme="+scheme)
	picture, err := png.Decode(strings.NewReader(read(t, shot)))
	must(t, err)
	counts := map[uint32]int{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			counts[r>>8<<16|g>>8<<8|b>>8]++
		}
	}
	return counts
}

func TestInABrowser(t *testing.T) {
	if os.Getenv("KUBECHURN_BROWSER_TEST") != "1" {
		t.Skip("set KUBECHURN_BROWSER_TEST=1 to open reports in Chromium")
	}
	// The colours of style.css.
	const red, darkRed, darkCard, watch, subject, baseline = 0xd91a2a, 0xff5560, 0x181e27, 0x86a9dc, 0x2563c9, 0xa86400
	wantPixels := func(t *testing.T, counts map[uint32]int, colour uint32, least, most int) {
		t.Helper()
		if n := counts[colour]; n < least || n > most {
			t.Errorf("%d pixels are #%06x, want %d to %d", n, colour, least, most)
		}
	}
	const all = 1240 * 1000

	t.Run("a leak is red at a glance", func(t *testing.T) {
		page := filepath.Join(save(t, t.TempDir(), mixedRun()), reportHTML)
		wantPixels(t, paintedPixels(t, page, false), red, 12_000, all)
		dark := paintedPixels(t, page, true)
		wantPixels(t, dark, darkRed, 12_000, all)
		wantPixels(t, dark, darkCard, all/4, all)
	})
	t.Run("a passed soak unfolds with no red but the legend's", func(t *testing.T) {
		page := filepath.Join(save(t, t.TempDir(), runOf(soak(1000, false, false))), reportHTML)
		wantPixels(t, paintedPixels(t, page, false), watch, 0, 0)
		put(t, page, strings.Replace(read(t, page), `id="s1"`, `id="s1" open`, 1))
		unfolded := paintedPixels(t, page, false)
		wantPixels(t, unfolded, watch, 12_000, all)
		wantPixels(t, unfolded, red, 0, 300)
	})
	t.Run("a benchmark is plotted", func(t *testing.T) {
		html, err := benchHTML(inventedBench())
		must(t, err)
		page := filepath.Join(t.TempDir(), reportHTML)
		put(t, page, string(html))
		counts := paintedPixels(t, page, false)
		wantPixels(t, counts, subject, 1000, all)
		wantPixels(t, counts, baseline, 1000, all)
	})
	t.Run("text makes no elements", func(t *testing.T) {
		dom := chromium(t, filepath.Join(save(t, t.TempDir(), awkwardRun()), reportHTML), "--dump-dom")
		wantLacks(t, dom, `<b id="x"`)
		wantContains(t, dom, "&lt;b id=x&gt;", `id="s1-v1"`, `<path class="leaked"`)
		wantEqual(t, strings.Count(dom, `<details class="scenario"`), 3)
	})
}
